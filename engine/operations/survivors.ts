import { IDENTIFYING_NAMESPACE } from "../../lib/guards/cluster-pin";
import { ConfigError, InputError } from "../../stacks/config/errors";
import { FIRST_ENDPOINT } from "../../stacks/first-endpoint";
import type { StackRecord } from "../../stacks/record/file";
import { revive } from "../../stacks/record/fragment";
import { TokenHolder } from "../clients/cluster";
import type { Route } from "../clients/cluster";
import { Unreachable } from "../clients/json-api";
import { placeIn } from "../context";
import type { Context } from "../context";
import { confirmCluster, Elsewhere } from "../identity";
import { inspect } from "../inspect";
import { KIND_NAMES, kindOf } from "../kinds";
import type { Systems } from "../systems";
import { fileTarget } from "../target";
import type { Target } from "../target";
import { State } from "../terraform/state";
import { joinViews, recordedIn } from "../views";

/** Terraform destroys only what its state has, and a state from a failed deploy in a fresh clone has little. */
export async function refuseSurvivors(
  inFile: Target,
  state: State,
  undeployed?: boolean,
): Promise<void> {
  const { things } = joinViews(inFile.wanted(), state);
  for (const { thing, sightings, unreachable } of (
    await inspect(inFile, new State(), "prove", things)
  ).inspected) {
    if (unreachable && !undeployed)
      throw new Error(`${thing.name} was not seen gone: ${unreachable}`);
    if (sightings.some(({ exists }) => exists)) {
      throw new Error(
        `${thing.name} still exists, and this state lacks it. Run this where it was deployed. If that state is lost, delete its objects with kubectl first.`,
      );
    }
  }
}

/** Taking a cluster for gone by mistake would leave its tokens working, and no record of them. */
export async function refuseLivingCluster(
  context: Context,
  stack: string,
  record: StackRecord,
  state: State,
  systems: Systems,
): Promise<void> {
  const refusal = (sign: string): InputError =>
    new InputError(`${sign}; leave out --cluster-gone.`);
  let isHarmless = false;
  for (const kind of KIND_NAMES) {
    const { sign, allDead } =
      (await kindOf({ kind }).signOfLife?.(recordedIn(state, [kind]), systems)) ?? {};
    if (sign) throw refusal(`${sign} of ${stack}`);
    isHarmless ||= !!allDead;
  }
  if (await answersAdministrator(context, stack, record, state))
    throw refusal(`The cluster of ${stack} still answers`);

  // Only the cluster itself can show a certificate of its CA, whatever it then says to a stranger.
  const route = state.at<{ input: { value: Route } }>(FIRST_ENDPOINT)[0]?.attributes.input.value;
  if (!route || isHarmless) return;
  const stranger = new TokenHolder({}, route, context.env);
  if (await stranger.request("GET", "/version").catch(() => undefined))
    throw refusal(`${route.server}, where ${stack} was deployed, still answers`);
}

async function answersAdministrator(
  context: Context,
  stack: string,
  record: StackRecord,
  state: State,
): Promise<boolean> {
  try {
    const { project, ref } = revive(placeIn(context), stack, record);
    const systems = fileTarget(context, project, ref).connect();
    await systems.object(undefined, `/api/v1/namespaces/${IDENTIFYING_NAMESPACE}`);
    await confirmCluster(state, systems);
    return true;
  } catch (error) {
    // The kubeconfig has gone with it, nothing answers, or another cluster has taken its place.
    const isLost = [ConfigError, Unreachable, Elsewhere].some((type) => error instanceof type);
    // A cloud that cannot be asked has not said that the cluster is gone.
    if (isLost || state.has(FIRST_ENDPOINT) || state.isEmpty) return false;
    throw error;
  }
}
