import pMap from "p-map";
import { InputError, messageOf } from "../../stacks/config/errors";
import { addEmptyStack } from "../../stacks/partial-stacks";
import type { StackRecord } from "../../stacks/record/file";
import { revive } from "../../stacks/record/fragment";
import { stateConfiguration } from "../../stacks/state/backend";
import { stateLocation } from "../../stacks/state/location";
import { placeIn } from "../context";
import type { Context } from "../context";
import { inspect } from "../inspect";
import { KIND_NAMES, kindOf } from "../kinds";
import { holdLocks } from "../locks";
import { holding } from "../operation";
import type { Report } from "../operation";
import { fileTarget } from "../target";
import type { Target } from "../target";
import { requireState, withBackend } from "../terraform/backend";
import { StackRun } from "../terraform/stack-run";
import { State } from "../terraform/state";
import { joinViews, recordedIn } from "../views";
import type { RemoveRequest } from "./removal";

const IN_CLUSTER = /^(kubernetes|helm)(_|$)/;

export interface RemovalReport extends Report {
  /** How many Terraform has recorded. */
  resources?: number;
  /** The Vault entries to purge, and those that were. */
  entries: string[];
  purged: string[];
  destroyed: boolean;
}

export interface Demolition {
  destroy(): Promise<void>;
  /** Needs no cluster, and so runs whether or not the destroy succeeded. */
  purge(): Promise<void>;
}

/** Terraform destroys only what its state has, and a state from a failed deploy in a fresh clone has little. */
async function refuseSurvivors(inFile: Target, state: State): Promise<void> {
  const unrecorded = joinViews(inFile.wanted(), state).things.filter(
    ({ deployed }) => deployed === undefined,
  );
  for (const { thing, sightings, unreachable } of (
    await inspect(inFile, new State(), "prove", unrecorded)
  ).inspected) {
    if (unreachable)
      throw new Error(`The state lacks ${thing.name}, which was not seen gone: ${unreachable}`);
    if (sightings.some(({ exists }) => exists)) {
      throw new Error(
        `${thing.name} still exists, and this state lacks it. Run this where it was deployed.`,
      );
    }
  }
}

/** Reads a recorded stack, which may have left the file, and fills in what destroying it would take. */
export async function prepareDemolition(
  context: Context,
  record: StackRecord,
  { clusterGone, undeployed }: RemoveRequest,
  report: RemovalReport,
  inFile?: Target,
): Promise<Demolition> {
  // The kubeconfig may have gone with the cluster.
  const { kubeconfig, ...cloud } = (record.connection ?? {}) as Record<string, unknown>;
  const inCloud = Object.values(cloud).some(Boolean) ? cloud : undefined;
  const { project, ref } = revive(
    placeIn(context),
    report.stack,
    clusterGone ? { ...record, connection: inCloud } : record,
  );
  const location = stateLocation(project, ref.name);
  if (!undeployed) requireState(ref.name, location);
  const target = fileTarget(context, project, ref);
  const [state, systems] = [await target.readState(), target.connect()];
  const recorded = recordedIn(state);
  const purgeable = recorded.filter((each) => each.location && kindOf(each).purge);
  report.resources = state.addresses.flatMap((address) => state.at(address)).length;
  report.entries = purgeable.flatMap((each) => each.location ?? []);

  // Taking a cluster for gone by mistake would leave its tokens working, and no record of them.
  for (const kind of clusterGone ? KIND_NAMES : []) {
    const sign = await kindOf({ kind }).signOfLife?.(
      recorded.filter((each) => each.kind === kind),
      systems,
    );
    if (sign) throw new InputError(`${sign} of ${ref.name}; leave out --cluster-gone.`);
  }

  const isLost = (name: string): boolean => !!clusterGone && IN_CLUSTER.test(name);
  const needs = (provider: string): boolean =>
    !isLost(provider) && state.addresses.some((address) => address.startsWith(`${provider}_`));
  const destroy = () =>
    holding(async (hold) => {
      context.note?.(`Destroying ${ref.name}…`);
      await holdLocks(context, [ref.name], hold);
      const lost = state.addresses.filter(isLost);
      if (lost.length > 0)
        await withBackend(context, stateConfiguration(location), (run) => run(["rm", ...lost]));
      if (lost.length < state.addresses.length) {
        await pMap(recorded, (each) => kindOf(each).deleteFirst?.(each, systems), {
          concurrency: 4,
        });
        const run = new StackRun(context, project, hold, (app) =>
          addEmptyStack(app, project, ref, needs),
        );
        await run.plan({ destroy: true });
        await run.apply();
      }
      if (inFile && !clusterGone && !undeployed) await refuseSurvivors(inFile, state);
      report.destroyed = true;
    });
  const purge = async (): Promise<void> => {
    try {
      await pMap(purgeable, (each) => kindOf(each).purge?.(each.location ?? "", systems), {
        concurrency: 16,
      });
      report.purged = report.entries;
    } catch (error) {
      const fault = `Vault was not purged (${messageOf(error)}). Make sure that it has no versions left of ${report.entries.join(", ")}.`;
      report.error = [report.error, fault].filter(Boolean).join("\n");
    }
  };
  return { destroy, purge };
}
