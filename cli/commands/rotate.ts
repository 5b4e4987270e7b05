import { InputError, messageOf } from "../../stacks/config/errors";
import { configPath, loadProject, placeOf, shownPath } from "../../stacks/config/project";
import { withVersions } from "../../stacks/edit/edits";
import { refuseMovedState } from "../../stacks/record/update";
import { stateLocation } from "../../stacks/state/location";
import { editConfig, pick, refreshOutput, selectStacks } from "../config-file";
import { locked } from "../locks";
import { Rotation } from "../rotate/apply";
import {
  describeRaises,
  nextCommand,
  outcomeJson,
  versionChanges,
  whereThingsStand,
} from "../rotate/outcome";
import type { Outcome } from "../rotate/outcome";
import { raiseOf, selectItems } from "../rotate/selection";
import type { RotateOptions } from "../rotate/selection";
import { Declined, note, printJson } from "../terminal";
import { readState } from "../terraform/state";

async function raise(names: string[], options: RotateOptions, outcome: Outcome): Promise<void> {
  const project = loadProject();
  const ref = pick("stack", outcome.stack, selectStacks(project, []));
  const items = selectItems(project, ref, names, options);
  if (options.apply || options.resume) {
    refuseMovedState(project);
    const state = await readState(project, stateLocation(project, ref.name));
    const reached = selectItems(project, ref, names, options, state);
    return new Rotation(project, ref, state, options, outcome).run(reached);
  }
  outcome.raises = items.map((item) => raiseOf(item, options));
  await editConfig((file) => withVersions(file, versionChanges(outcome.raises)));
  outcome.fileWritten = true;
  await refreshOutput();
  if (!options.json) console.log(describeRaises(outcome.raises));
}

export async function rotate(
  stack: string,
  names: string[],
  options: RotateOptions,
): Promise<void> {
  const outcome: Outcome = { stack, raises: [], fileWritten: false, applied: false };
  const error = await locked(placeOf(configPath()), encodeURIComponent(stack), () =>
    raise(names, options, outcome),
  ).catch((failure: unknown) => {
    if ([InputError, Declined, TypeError].some((kind) => failure instanceof kind)) throw failure;
    return messageOf(failure);
  });

  const next = nextCommand(outcome, names, options);
  if (error) process.exitCode = 1;
  if (options.json) return printJson({ ok: !error, ...outcomeJson(outcome), error, next });
  if (error) note(error);
  console.log(whereThingsStand(outcome, shownPath(configPath())));
  if (next) console.log(`To finish: ${next}`);
}
