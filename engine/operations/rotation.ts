import { unique } from "../../lib/core/names";
import type { Rotatable } from "../../lib/rotation/manifest";
import { InputError } from "../../stacks/config/errors";
import { stateLocation } from "../../stacks/state/location";
import type { Context } from "../context";
import { refuseInUse } from "../dependents";
import { confirmVault } from "../identity";
import { foremost, inspect } from "../inspect";
import { kindOf } from "../kinds";
import type { Hold } from "../operation";
import type { Target } from "../target";
import { lockState } from "../terraform/state-lock";
import { addressesIn } from "../views";
import type { Rotation } from "./raises";
import { isFleet } from "./rotation-choice";
import type { Subject } from "./rotation-choice";
import { planInParts, planWhole } from "./rotation-plan";
import type { RotationReport } from "./rotation-report";

/** A rotation that Terraform plans first, and then carries out. */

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
  readonly surprising?: boolean;
  /** What must not wait for anything but the file. */
  readonly urgent?: () => Promise<void>;
  /** Applies it, and proves it. */
  readonly execute: () => Promise<void>;
}

export async function planRotation(
  context: Context,
  subject: Subject,
  rotation: Rotation,
  report: RotationReport,
  hold: Hold,
): Promise<PlannedRotation> {
  const { target, request, state, raises, revocable } = rotation;
  const systems = target.connect();
  await refuseDoubleStep(rotation);
  const replaced = raises.filter(({ from, to }) => from !== to).map(({ thing }) => thing);
  await refuseInUse(
    replaced.flatMap(({ kind, recorded }) => recorded.map((each) => ({ ...each, kind }))),
    systems,
  );
  await confirmVault(state, systems);
  const watch = await revocable?.watch(rotation, target, systems, context.signal);
  const obstacle = await watch?.recall();
  if (obstacle) throw obstacle;

  const inParts = async () => {
    const lock = await lockState(context, stateLocation(subject.project, target.name), hold);
    return planInParts(context, subject, rotation, { state, lock, hold });
  };
  const { run, scope, raised, check } =
    subject.ref.kind === "access" ? await inParts() : planWhole(context, subject, rotation, hold);
  // A Terraform that waits for the answer is quicker, but a fleet's would not fit in memory.
  const changes = await run.plan({ ...scope, saved: isFleet(request) });
  check(changes);
  report.changes = changes;

  const changing = new Set(changes.map(({ resource }) => resource));
  const idle = raises.filter(
    ({ thing }) => !addressesIn(thing.resources).some((each) => changing.has(each)),
  );
  const done = idle.filter(({ from, to }) => from === to).map(({ thing }) => thing);
  report.rotated = report.rotated.filter(
    ({ name, kind }) => !done.some((each) => each.name === name && each.kind === kind),
  );
  report.unchanged = done.length > 0 ? unique(done.map(({ name }) => name)) : undefined;

  const execute = async (): Promise<void> => {
    await run.apply();
    if (watch) {
      context.note?.(`${target.name}: waiting for the API server to refuse the old tokens…`);
      const refused = await watch.oldRefused();
      Object.assign(report, {
        oldTokensRefused: refused.length,
        refused,
        revoked: refused.length > 0,
      });
    }
    await (watch?.newAccepted() ?? confirmArrival(target, raised));
    report.applied = report.rotated.length > 0;
  };
  return { execute, surprising: idle.length > done.length };
}
