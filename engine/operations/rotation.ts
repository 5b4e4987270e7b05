import { unique } from "../../lib/core/names";
import { rotatablesOf } from "../../lib/rotation/declare";
import type { KindName, Rotatable } from "../../lib/rotation/manifest";
import { pick, stacksOf } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import { addStackFor } from "../../stacks/partial-stacks";
import type { Context } from "../context";
import { refuseInUse } from "../dependents";
import { confirmVault, Elsewhere } from "../identity";
import { foremost, inspect } from "../inspect";
import { kindOf } from "../kinds";
import type { Hold, Report } from "../operation";
import type { Target } from "../target";
import { StackRun } from "../terraform/stack-run";
import { addressesIn } from "../views";
import type { Rotation } from "./raises";
import { RotationPlan } from "./rotation-plan";

export interface RotationReport extends Report {
  rotated: { name: string; kind: KindName; from: number; to: number; oldStillWorks: boolean }[];
  /** The same in words, a line for each. */
  summary?: string;
  /** Why it can only revoke now, and must deliver later. */
  obstacle?: string;
  fileWritten: boolean;
  applied: boolean;
  /** The old tokens are dead, even where Vault could not say what they were. */
  revoked?: boolean;
  oldTokensRefused?: number;
  /** Whose those were, and of which version. */
  refused?: { name: string; version?: number }[];
  /** The accounts and tokens that were deleted though the state lacked them. */
  strays?: string[];
  /** The names that were at the file's version already, so that `resume` found nothing to do. */
  unchanged?: string[];
  /** Why a revocation takes more than was named. */
  reach?: string[];
  /** The accounts outside the stack that the thief could have taken over, and may still have. */
  exposed?: string[];
  /** What is deployed at a higher version than the file has, where that stood in the way. */
  behindOn?: string[];
  /** The one command that takes the job from here to its end. */
  next?: string;
}

/** A second step on top of one that has not arrived would end the overlap. */
export async function refuseDoubleStep({ target, raises, request }: Rotation): Promise<void> {
  if (request.revoke || request.resume) return;
  const systems = target.connect();
  for (const { thing } of raises.filter(({ leaves }) => leaves)) {
    if (thing.version > (thing.deployed ?? 0) || (await kindOf(thing).lags?.(thing, systems))) {
      throw new InputError(
        `${thing.name} has a raise that is not deployed, and a second one would end the overlap. Apply it with --resume first.`,
      );
    }
  }
}

/** For kinds that have no watch of their own: the real system must show what was applied. */
async function confirmArrival(target: Target, raised: Rotatable[]): Promise<void> {
  const { inspected, unreachable } = await inspect(
    target,
    await target.readState(),
    "look",
    raised,
  );
  if (unreachable)
    throw new Error(`Terraform has finished, but its result was not seen: ${unreachable}`);
  for (const { thing, sightings, unreachable } of inspected) {
    const finding = foremost(sightings.flatMap(({ findings }) => findings));
    const fault =
      unreachable ?? (finding && !finding.awaited && `${thing.name} ${finding.problem}`);
    if (fault) throw new Error(`Terraform has finished, but its result was not seen: ${fault}.`);
  }
}

export interface PlannedRotation {
  /** Whether the plan is not what the state promised, as when another run has changed that since. */
  readonly surprising: boolean;
  /** Applies it, and proves it. */
  readonly execute: () => Promise<void>;
}

/** Plans with the new versions, which `project` has. */
export async function planRotation(
  context: Context,
  project: Project,
  rotation: Rotation,
  report: RotationReport,
  hold: Hold,
): Promise<PlannedRotation> {
  const { target, request, state, raises, departed, strays, revocable } = rotation;
  const systems = target.connect();
  await refuseDoubleStep(rotation);
  const replaced = raises.filter(({ from, to }) => from !== to).map(({ thing }) => thing);
  await refuseInUse(
    replaced.flatMap(({ kind, recorded }) => recorded.map((each) => ({ ...each, kind }))),
    systems,
  );
  const wrongVault = await confirmVault(state, systems).catch((error: unknown) => {
    if (error instanceof Elsewhere && !request.revoke) throw error;
    return messageOf(error);
  });
  const watch = await revocable?.watch(raises, departed, target, systems, context.signal);
  const ref = pick("stack", target.name, stacksOf(project.settings));
  const names = new Set(raises.map(({ thing }) => thing.name));
  const kinds = new Set(raises.map(({ thing }) => thing.kind));
  const run = new StackRun(context, project, hold, (app) => addStackFor(app, project, ref, names));
  const raised = rotatablesOf(run.stack).filter(
    ({ kind, name }) => kinds.has(kind) && names.has(name),
  );
  const plan = new RotationPlan(run, rotation, raised, watch?.doomed);
  report.changes = await plan.make(wrongVault ?? watch?.obstacle);
  report.obstacle = plan.obstacle?.message;

  const changing = new Set(report.changes.map(({ resource }) => resource));
  const idle = raises.filter(
    ({ thing }) => !addressesIn(thing.resources).some((each) => changing.has(each)),
  );
  const done = plan.obstacle
    ? []
    : idle.filter(({ from, to }) => from === to).map(({ thing }) => thing);
  report.rotated = report.rotated.filter(
    ({ name, kind }) => !done.some((each) => each.name === name && each.kind === kind),
  );
  report.unchanged = done.length > 0 ? unique(done.map(({ name }) => name)) : undefined;

  const execute = async (): Promise<void> => {
    const unapplied = await plan.apply(context).catch((error: Error) => error);
    const failure = unapplied ?? plan.obstacle;
    // After a failed apply, only a token that is seen refused counts as revoked.
    if (watch && (!unapplied || (request.revoke && watch.knowsAll))) {
      context.note?.("The file is written. Waiting for the API server to refuse the old tokens…");
      const refused = await watch.oldRefused().catch((error) => Promise.reject(failure ?? error));
      const revoked =
        refused.length > 0 || (request.revoke && watch.doomed.length + strays.length > 0);
      Object.assign(report, { oldTokensRefused: refused.length, refused, revoked });
      if (strays.length > 0) report.strays = strays.map(({ what }) => what);
    }
    if (failure) throw failure;
    await (watch?.newAccepted() ?? confirmArrival(target, raised));
    report.applied = report.rotated.length + strays.length > 0;
  };
  return { execute, surprising: idle.length > done.length || !!plan.obstacle };
}
