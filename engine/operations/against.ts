import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { selectStacks, stacksOf } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import { openYaml, pathOf, settingsFromYaml } from "../../stacks/config/project";
import type { Settings } from "../../stacks/config/schema";
import { placeIn } from "../context";
import type { Context } from "../context";
import { committedYaml } from "../plan/committed";
import { fileEffects } from "../plan/file-effects";
import type { StackInFile } from "../plan/file-effects";
import type { PlanReport } from "./plan-report";

export interface AgainstRequest {
  /** A branch, tag or commit of the repository that the context's folder is in. */
  readonly ref: string;
  /**
   * Names or patterns, of stacks in either file.
   * @default - all
   */
  readonly stacks?: string[];
}

/** A pull request could link the file to a secret, which a mistake would quote, or to an unchanged decoy. */
function refuseLink({ cwd }: Context, path: string): void {
  const direct = resolve(realpathSync(cwd), path);
  if (existsSync(direct) && realpathSync(direct) !== direct)
    throw new InputError(`${path} is reached through a symbolic link; give the file's own path.`);
}

function stacksIn(settings?: Settings): Map<string, StackInFile> {
  return new Map(settings && stacksOf(settings).map((ref) => [ref.name, { settings, ref }]));
}

/**
 * What changes between a commit's file and the present one. Either may be a stranger's: nothing that
 * they name is opened, and only git is run.
 */
export async function planAgainst(
  context: Context,
  { ref, stacks }: AgainstRequest,
): Promise<PlanReport[]> {
  const place = placeIn(context);
  const path = relative(context.cwd, pathOf(place));
  refuseLink(context, path);
  const now = stacksIn(settingsFromYaml(openYaml(place), null));
  const committed = committedYaml(context, ref, path);
  if (!committed) context.note?.(`${ref} has no ${path}, so everything is new.`);
  const before = stacksIn(committed && settingsFromYaml(committed, null));

  const refs = [...new Map([...now, ...before]).values()].map((each) => each.ref);
  return selectStacks(refs, stacks).map((each) => ({
    stack: each.name,
    cluster: "clusterName" in each ? each.clusterName : undefined,
    effects: fileEffects(before.get(each.name), now.get(each.name)),
  }));
}
