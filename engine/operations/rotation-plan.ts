import { detachedRoot } from "../../lib/core/cdktf-internals";
import { unique } from "../../lib/core/names";
import { rotatablesOf } from "../../lib/rotation/declare";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import type { Resources, Rotatable } from "../../lib/rotation/manifest";
import { addStack } from "../../stacks/add-stacks";
import { pick, sectionOf, stacksOf } from "../../stacks/catalog";
import { valueAt, withValueAt } from "../../stacks/config/paths";
import type { Project } from "../../stacks/config/project";
import { addStackFor } from "../../stacks/partial-stacks";
import type { Context } from "../context";
import { kindOf } from "../kinds";
import type { Hold } from "../operation";
import { configurationOf } from "../terraform/configuration";
import { PartedRun } from "../terraform/parted-run";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import type { Run, Scope } from "../terraform/stack-run";
import type { State } from "../terraform/state";
import type { StateLock } from "../terraform/state-lock";
import { addressesIn, joinViews } from "../views";
import { foreignChanges } from "./own-changes";
import type { Rotation } from "./raises";
import type { Subject } from "./rotation-choice";

/** What Terraform gets of a rotation: the raised resources, and nothing else. */

/** Other edits stand in the rotation's way, and only a deploy clears them. */
export class PendingEdits extends Error {
  constructor(changes: string) {
    super(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}

/** A step that keyturn takes through an API itself, in the form of Terraform's. */
export function deletionOf({ what }: { what: string }): PlannedChange {
  return { address: what, resource: what, type: what.split(" ")[0] ?? "", action: "delete" };
}

/** The project with one stack's new versions. A fleet's file is too large to load anew for each stack. */
function withRaises({ project, ref }: Subject, { raises }: Rotation): Project {
  const section = structuredClone(valueAt(project.settings, sectionOf(ref)));
  for (const { thing, entry, to } of raises)
    Object.assign(valueAt(section, entry.path) as object, { [VERSION_KEYS[thing.kind]]: to });
  return { ...project, settings: withValueAt(project.settings, sectionOf(ref), section) };
}

export interface RotationPlan<R extends Run = Run> {
  readonly run: R;
  readonly scope: Scope;
  /** The manifest of what is raised, with the new versions. */
  readonly raised: Rotatable[];
  /** Throws for whatever else Terraform would do on the way. */
  readonly check: (changes: PlannedChange[]) => void;
}

/** `groups` has each holder's addresses. What the old version left, such as a second account, is among them. */
function ownOf(rotation: Rotation, manifest: Rotatable[], state: State) {
  const { raises, departed, target, request } = rotation;
  const keys = new Set(raises.map(({ thing }) => `${thing.kind} ${thing.name}`));
  const raised = manifest.filter(({ kind, name }) => keys.has(`${kind} ${name}`));
  const { things } = joinViews(raised, state);
  const edits = things.flatMap((thing) => kindOf(thing).hiddenEdit?.(thing) ?? []);
  if (edits.length > 0) throw new PendingEdits(edits.map((edit) => `  ${edit}`).join("\n"));

  const common = target.areas().flatMap(({ shared = [] }) => shared);
  const holders: Resources[][] = [
    ...things.map((thing) => [thing, ...thing.recorded].map(({ resources }) => resources)),
    ...departed.map(({ resources }) => [{ issuer: resources.issuer }]),
  ];
  const own = [...holders.flat(), { issuer: common }];
  const check = (changes: PlannedChange[]): void => {
    const foreign = foreignChanges(changes, own);
    if (foreign.length > 0) throw new PendingEdits(describeChanges(foreign));
  };
  const scope = {
    // Reading what is remade anyway would only make Terraform compare all of the state for drift.
    skipRefresh: !request.revoke && !request.resume && raises.every(({ remakesAll }) => remakesAll),
    detailed: own.some(({ carriers }) => carriers),
  };
  const groups = holders.map((each) => unique(each.flatMap(addressesIn)));
  return { raised, check, scope, work: { common, groups } };
}

/** For an access stack. `lock` is that of a local state, and `state` was read under it. */
export function planInParts(
  context: Context,
  subject: Subject,
  rotation: Rotation,
  { state, lock, hold }: { state: State; lock?: StateLock; hold: Hold },
): RotationPlan<PartedRun> {
  const [project, { name }] = [withRaises(subject, rotation), subject.ref];
  const names = new Set(rotation.raises.map(({ thing }) => thing.name));
  const ref = pick("stack", name, stacksOf(project.settings));
  const configuration = configurationOf(addStackFor(detachedRoot(), project, ref, names));
  const { work, ...own } = ownOf(rotation, configuration["//"]?.keyturn?.rotatables ?? [], state);
  return {
    ...own,
    run: new PartedRun({ context, project, name, configuration }, work, hold, lock),
  };
}

/** For any other stack, which has few resources. */
export function planWhole(
  context: Context,
  subject: Subject,
  rotation: Rotation,
  hold: Hold,
): RotationPlan {
  const [project, { name }] = [withRaises(subject, rotation), subject.ref];
  const ref = pick("stack", name, stacksOf(project.settings));
  const run = new StackRun(context, project, name, hold);
  const stack = run.synthesize((app) => addStack(app, project, ref));
  const { work, scope, ...own } = ownOf(rotation, rotatablesOf(stack), rotation.state);
  return { ...own, run, scope: { ...scope, targets: unique(work.groups.flat()) } };
}
