import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { stateLocation } from "../../stacks/state/location";
import { Unreachable } from "../clients/json-api";
import { lockSecondsOf } from "../context";
import type { Context } from "../context";
import { confirmIdentity, Elsewhere } from "../identity";
import type { Watch } from "../kinds/kind";
import { holdLock } from "../locks";
import { holding } from "../operation";
import type { Hold } from "../operation";
import type { Systems } from "../systems";
import type { State } from "../terraform/state";
import { lockState } from "../terraform/state-lock";
import { joinViews } from "../views";
import type { Rotation } from "./raises";
import type { PlannedRotation } from "./rotation";
import type { Subject } from "./rotation-choice";
import { deletionOf, planInParts } from "./rotation-plan";
import type { RotationReport } from "./rotation-report";

/** After a leak, keyturn deletes the accounts itself. Only then does it wait for locks and Terraform. */

/** The tokens are dead, and no state is left that Terraform could issue new ones in. */
export class StateLost extends Error {}

/** One that cannot be deleted does not save the others. */
async function removeAll(doomed: Watch["doomed"], report: RotationReport): Promise<void> {
  const failures: Error[] = [];
  const remove = async (each: Watch["doomed"][number]): Promise<void> => {
    try {
      if ((await each.remove()) !== "absent") report.deleted = (report.deleted ?? 0) + 1;
    } catch (error) {
      if (error instanceof Unreachable) throw error;
      failures.push(error as Error);
    }
  };
  await pMap(doomed, remove, { concurrency: 16 });
  if (failures[0]) throw failures[0];
}

/** Whoever held the lock meanwhile may have issued this version, while the thief could still read it. */
function refuseOvertaken({ raises }: Rotation, state: State): void {
  const { things } = joinViews(
    raises.map(({ thing }) => thing),
    state,
  );
  const overtaken = things.find(({ deployed = 0, floor = 0 }, index) => {
    const to = raises[index]?.to ?? 0;
    return deployed >= to || floor > to;
  });
  if (overtaken)
    throw new Error(
      `Another run has issued a newer version of ${overtaken.name}, which the thief may have read.`,
    );
}

async function reissue(
  context: Context,
  subject: Subject,
  rotation: Rotation,
  hold: Hold,
): Promise<void> {
  const { target } = rotation;
  await holdLock(context, target.name, hold, Date.now() + lockSecondsOf(context) * 1000);
  const lock = await lockState(context, stateLocation(subject.project, target.name), hold);
  const state = await target.readState();
  if (state.isEmpty) throw new StateLost("There is no state here to issue the new tokens in.");
  await confirmIdentity(target, state, target.connect(), ["name"]);
  refuseOvertaken(rotation, state);
  const { run, scope, check } = planInParts(context, subject, rotation, { state, lock, hold });
  await run.planAndApply(scope, check);
}

/** `reading` is the first read of the state, which may have failed, or may not have ended. */
export async function planRevocation(
  context: Context,
  subject: Subject,
  rotation: Rotation,
  report: RotationReport,
  { systems, reading }: { systems: Systems; reading: Promise<State> },
): Promise<PlannedRotation> {
  const { target, raises, departed, strays, exposures, revocable } = rotation;
  if (!revocable) throw new TypeError(`Nothing in ${target.name} can be revoked directly.`);
  const watch = await revocable.watch(rotation, target, systems, context.signal);
  const dangerous = new Set([...exposures.keys(), ...departed.map(({ name }) => name)]);
  const first = [...strays, ...watch.doomed.filter(({ name }) => dangerous.has(name))];
  const doomed = [...first, ...watch.doomed.filter(({ name }) => !dangerous.has(name))];
  report.changes = doomed.map(deletionOf);

  let forgottenAt = 0;
  // A fixed wait: one refusal says nothing of another server, or of a token that the thief minted.
  const outwaitCache = (): Promise<void> =>
    sleep(Math.max(0, forgottenAt - Date.now()), undefined, { signal: context.signal });
  const urgent = async (): Promise<void> => {
    await removeAll(doomed, report);
    await watch.confirmGone();
    if (strays.length > 0) report.strays = strays.map(({ what }) => what);
    forgottenAt = Date.now() + revocable.cacheSeconds * 1000;
    const seconds = first.length > 0 ? revocable.cacheSeconds : 0;
    const then = raises.length > 0 ? ` New ones follow${seconds ? ` in ${seconds} s` : ""}…` : "";
    context.note?.(`${target.name}: old accounts deleted: ${report.deleted ?? 0}.${then}`);
  };
  const deliver = async (): Promise<undefined> => {
    const obstacle = await watch.recall();
    // Also where nothing is delivered: the command that finishes the job could start at once.
    if (first.length > 0) await outwaitCache();
    if (raises.length === 0) return;
    if (obstacle) throw obstacle;
    await reading;
    await holding((hold) => reissue(context, subject, rotation, hold));
  };
  const execute = async (): Promise<void> => {
    const failure = await deliver().catch((error: Error) => error);
    // A state that came late has shown that these were another cluster's accounts.
    if (failure instanceof Elsewhere && failure.pin === "cluster") throw failure;
    const refused = await watch.oldRefused();
    const tried = new Set(refused.map(({ name }) => name));
    if (doomed.some(({ name }) => !tried.has(name))) await outwaitCache();
    Object.assign(report, { oldTokensRefused: refused.length, refused, revoked: true });
    if (failure) throw failure;
    await watch.newAccepted();
    report.applied = true;
  };
  return { urgent, execute };
}
