import { InputError, messageOf } from "../../stacks/config/errors";
import { refuseMovedState } from "../../stacks/record/update";
import { within } from "../concurrency";
import type { Context } from "../context";
import { confirmIdentity, Elsewhere } from "../identity";
import { vaultStrays } from "../kinds/token/stray-entries";
import { findStrays } from "../strays";
import type { Systems } from "../systems";
import type { Target } from "../target";
import { State } from "../terraform/state";
import { decide } from "./raises";
import type { RotateRequest, Rotation } from "./raises";
import { isFleet } from "./rotation-choice";
import type { Subject } from "./rotation-choice";

/** How much of what is deployed a rotation needs to see, and what it does without. */

/** After this, a leak goes by the cluster alone. */
const STATE_SECONDS = 5;

export interface Looked {
  readonly rotation: Rotation;
  /** Why the cluster could not be asked. */
  readonly unreachable?: Error;
  readonly systems: Systems;
  /** The read of the state, which may have failed, or may not have ended. */
  readonly reading: Promise<State>;
}

export function takesNothing({ raises, departed, strays }: Rotation): boolean {
  return raises.length + departed.length + strays.length === 0;
}

function notDeployed(target: Target, { revoke }: RotateRequest): InputError {
  const advice = revoke
    ? `run this where it was deployed. If its state is lost, ${target.clearAdvice} --clear-strays, which replaces every token`
    : target.deployAdvice;
  return new InputError(`${target.name} is not deployed, as far as this state knows; ${advice}.`);
}

/** Whoever only edits the file may have no way to what is deployed, but after a leak it is worth a try. */
async function lookForPlan(
  context: Context,
  subject: Subject,
  request: RotateRequest,
  target: Target,
): Promise<Looked> {
  const applies = request.apply || request.resume;
  const systems = target.connect();
  let [state, isSeen] = [new State(), false];
  try {
    if (applies || request.revoke) {
      if (!request.revoke) refuseMovedState(subject.project);
      state = await target.readState();
      if (state.isEmpty) throw notDeployed(target, request);
      await confirmIdentity(target, state, systems, request.revoke ? ["vault", "name"] : ["vault"]);
      isSeen = true;
    }
  } catch (error) {
    if (applies || error instanceof Elsewhere) throw error;
    context.note?.(
      `The ${state.isEmpty ? "state" : "cluster"} of ${target.name} cannot be read here, so this goes by ${state.isEmpty ? "the file alone" : "the file and the state"}. The command below checks it against what is deployed.`,
    );
  }
  const deployed = { state, systems: isSeen ? systems : undefined };
  const rotation = await decide(target, subject, request, deployed);
  if (takesNothing(rotation))
    throw new InputError(`${subject.named[0]?.name} is not deployed; ${target.deployAdvice}.`);
  return { rotation, systems, reading: Promise.resolve(state) };
}

/** Throws unless Vault, too, has no token of these, who have no account and are in no state. */
async function confirmAbsence(subject: Subject, { target, request }: Rotation): Promise<void> {
  const names = new Set(subject.named.map(({ name }) => name));
  const search = [target.areas(), target.wanted(names), new State(), target.connect()] as const;
  const entries = await findStrays(...search, [vaultStrays]).catch(() => undefined);
  if (entries?.some(({ name }) => names.has(name)) !== false) throw notDeployed(target, request);
}

/** Needs only the cluster. In a fleet, it does without that too, so that the file has the raise. */
async function lookForKill(subject: Subject, request: RotateRequest, target: Target) {
  const [systems, reading] = [target.connect(), target.readState()];
  const read = await within(STATE_SECONDS, reading).catch(() => undefined);
  const state = read ?? new State();
  try {
    await confirmIdentity(target, state, systems, ["vault", "name"]);
    const rotation = await decide(target, subject, request, { state, systems });
    if (takesNothing(rotation) && state.isEmpty && subject.named.length > 0) {
      if (!read) await reading;
      await confirmAbsence(subject, rotation);
    }
    return { rotation, systems, reading };
  } catch (error) {
    if (error instanceof InputError || error instanceof TypeError) throw error;
    // With neither a state nor the cluster, nothing says that there is no token.
    if (state.isEmpty) throw error;
    const rotation = await decide(target, subject, request, { state });
    const isConcerned = subject.named.length > 0 || request.all || !takesNothing(rotation);
    if (isConcerned && error instanceof Elsewhere && error.pin === "cluster")
      throw new Error(`${error.fault} To revoke, correct the way to the cluster.`, {
        cause: error,
      });
    if (isConcerned && (error instanceof Elsewhere || !isFleet(request))) throw error;
    return { rotation, systems, reading, unreachable: new Error(messageOf(error)) };
  }
}

export function look(
  context: Context,
  subject: Subject,
  request: RotateRequest,
  target: Target,
): Promise<Looked> {
  return subject.killsFirst
    ? lookForKill(subject, request, target)
    : lookForPlan(context, subject, request, target);
}
