import { IDENTIFYING_NAMESPACE } from "../../lib/guards/cluster-pin";
import { InputError } from "../../stacks/config/errors";
import type { StackRecord } from "../../stacks/record/file";
import { revive } from "../../stacks/record/fragment";
import { placeIn } from "../context";
import type { Context } from "../context";
import { confirmCluster } from "../identity";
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
        `${thing.name} still exists, and this state lacks it. Run this where it was deployed.`,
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
  for (const kind of KIND_NAMES) {
    const sign = await kindOf({ kind }).signOfLife?.(recordedIn(state, [kind]), systems);
    if (sign) throw new InputError(`${sign} of ${stack}; leave out --cluster-gone.`);
  }
  try {
    const { project, ref } = revive(placeIn(context), stack, record);
    const asAdministrator = fileTarget(context, project, ref).connect();
    await asAdministrator.object(undefined, `/api/v1/namespaces/${IDENTIFYING_NAMESPACE}`);
    await confirmCluster(state, asAdministrator);
  } catch {
    // There is no way to it, or another cluster has taken its place.
    return;
  }
  throw new InputError(`The cluster of ${stack} still answers; leave out --cluster-gone.`);
}
