import { rotatablesOf } from "../../lib/rotation/declare";
import type { KindName, Rotatable } from "../../lib/rotation/manifest";
import { pick, stacksOf } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import { addStackFor } from "../../stacks/partial-stacks";
import type { Context } from "../context";
import { foremost, inspect } from "../inspect";
import { kindOf } from "../kinds";
import type { Hold, Report } from "../operation";
import type { Target } from "../target";
import { StackRun } from "../terraform/stack-run";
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
  const { inspected } = await inspect(target, await target.readState(), "look", raised);
  for (const { thing, sightings, unreachable } of inspected) {
    const finding = foremost(sightings.flatMap(({ findings }) => findings));
    const fault =
      unreachable ?? (finding && !finding.awaited && `${thing.name} ${finding.problem}`);
    if (fault) throw new Error(`Terraform has finished, but its result was not seen: ${fault}.`);
  }
}

/** Plans with the new versions, which `project` has. Resolves to the work that applies that, and proves it. */
export async function planRotation(
  context: Context,
  project: Project,
  rotation: Rotation,
  report: RotationReport,
  hold: Hold,
): Promise<() => Promise<void>> {
  const { target, request, raises, departed, revocable } = rotation;
  await refuseDoubleStep(rotation);
  const watch = await revocable?.watch(raises, departed, target, context.signal);
  const ref = pick("stack", target.name, stacksOf(project.settings));
  const names = new Set(raises.map(({ thing }) => thing.name));
  const kinds = new Set(raises.map(({ thing }) => thing.kind));
  const run = new StackRun(context, project, hold, (app) => addStackFor(app, project, ref, names));
  const raised = rotatablesOf(run.stack).filter(
    ({ kind, name }) => kinds.has(kind) && names.has(name),
  );
  const plan = new RotationPlan(run, rotation, raised);
  report.changes = await plan.make(watch?.obstacle);
  report.obstacle = plan.obstacle?.message;

  return async () => {
    const unapplied = await plan.apply(context).catch((error: Error) => error);
    const failure = unapplied ?? plan.obstacle;
    // After a failed apply, only a token that is seen refused counts as revoked.
    if (watch && (!unapplied || (request.revoke && watch.knowsAll))) {
      context.note?.("The file is written. Waiting for the API server to refuse the old tokens…");
      const refused = await watch.oldRefused().catch((error) => Promise.reject(failure ?? error));
      Object.assign(report, { oldTokensRefused: refused, revoked: refused > 0 || request.revoke });
    }
    if (failure) throw failure;
    await (watch?.newAccepted() ?? confirmArrival(target, raised));
    report.applied = true;
  };
}
