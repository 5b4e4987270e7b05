import pMap from "p-map";
import { messageOf } from "../../stacks/config/errors";
import { addEmptyStack } from "../../stacks/partial-stacks";
import type { StackRecord } from "../../stacks/record/file";
import { revive } from "../../stacks/record/fragment";
import { stateConfiguration } from "../../stacks/state/backend";
import { stateLocation } from "../../stacks/state/location";
import { Unreachable } from "../clients/json-api";
import { someOf } from "../clients/metadata";
import { placeIn } from "../context";
import type { Context } from "../context";
import { refuseInUse, refuseLoadBalancers } from "../dependents";
import { confirmCluster, confirmProject, confirmVault, Elsewhere } from "../identity";
import { kindOf } from "../kinds";
import { refuseLockOut } from "../kinds/token/watch";
import { holdLocks } from "../locks";
import { once } from "../once";
import { holding } from "../operation";
import type { Report } from "../operation";
import { deployedAreas, findStrays, refuseUnowned, removeStrays, Unowned } from "../strays";
import type { Stray } from "../strays";
import { fileTarget } from "../target";
import { requireState, withBackend } from "../terraform/backend";
import { StackRun } from "../terraform/stack-run";
import { State } from "../terraform/state";
import { recordedIn } from "../views";
import { keptByFile, keptForOthers, nameAt } from "./kept";
import type { InFile, Kept } from "./kept";
import type { RemoveRequest } from "./removal";
import { refuseLivingCluster, refuseSurvivors } from "./survivors";

const IN_CLUSTER = /^(kubernetes|helm)(_|$)/;

export interface RemovalReport extends Report {
  /** How many Terraform has recorded. */
  resources?: number;
  /** What will be destroyed, by its name on the real system; and what will be kept, with the reason. */
  names: string[];
  kept: string[];
  /** The Vault entries to purge, and those that were. */
  entries: string[];
  purged: string[];
  destroyed: boolean;
  /** The cluster does not answer or is another one, so `clusterGone` may apply. */
  clusterLost?: boolean;
  /** The state lacks what is deployed, so the same command would be refused again. */
  stateLost?: boolean;
}

export interface Demolition {
  destroy(): Promise<void>;
  /** Needs no cluster, and so runs whether or not the destroy succeeded. */
  purge(): Promise<void>;
}

/** Reads a recorded stack, which may have left the file, and fills in what destroying it would take. */
export async function prepareDemolition(
  context: Context,
  record: StackRecord,
  { clusterGone, undeployed, clearStrays }: RemoveRequest,
  report: RemovalReport,
  inFile?: InFile,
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
  if (!undeployed && !clearStrays) requireState(ref.name, location);
  const target = fileTarget(context, project, ref);
  const asInFile = inFile && fileTarget(context, inFile.project, inFile.ref);
  const [state, systems] = [await target.readState(), target.connect()];
  confirmProject(state, target);
  refuseLockOut(target, state.objects("kubernetes_service_account_v1"));
  await confirmVault(state, systems);
  const recorded = recordedIn(state);
  await refuseInUse(recorded, systems);
  if (clusterGone) await refuseLivingCluster(context, report.stack, record, state, systems);

  const areas = deployedAreas(asInFile?.areas() ?? [], state);
  const wanted = once(() => asInFile?.wanted() ?? []);
  const look = async (): Promise<{ kept: Kept; strays: Stray[] }> => {
    const byFile: Kept = inFile ? keptByFile(inFile, state) : new Map<string, string>();
    if (clusterGone) return { kept: byFile, strays: [] };
    const fresh = target.connect();
    await confirmCluster(state, fresh);
    if (ref.kind === "load-balancer" && !state.isEmpty) await refuseLoadBalancers(fresh);
    const strays = await findStrays(areas, wanted(), state, fresh);
    if (!clearStrays) refuseUnowned(areas, state, strays);
    const kept = new Map([
      ...(await keptForOthers(state, fresh, ref.kind === "access")),
      ...byFile,
    ]);
    return { kept, strays: strays.filter(({ ours }) => ours) };
  };
  const seen = await look().catch(async (error: unknown) => {
    report.stateLost = error instanceof Unowned || undefined;
    // What was never deployed may have no cluster, or no way to it.
    if (undeployed && state.isEmpty && !(error instanceof Unowned)) return undefined;
    const fault = await confirmCluster(state, target.connect()).catch((each: Error) => each);
    report.clusterLost = fault instanceof Unreachable || fault instanceof Elsewhere || undefined;
    // With the cluster out of reach, Vault is still purged, and the destroy then fails.
    if (!fault || fault instanceof Elsewhere) throw error;
    return undefined;
  });

  const purgeable = recorded.filter((each) => each.location && kindOf(each).purge);
  const isLost = (name: string): boolean => !!clusterGone && IN_CLUSTER.test(name);
  const doomed = state.addresses.filter((address) => !seen?.kept.has(address) && !isLost(address));
  report.resources = state.addresses.flatMap((address) => state.at(address)).length;
  report.entries = purgeable.flatMap((each) => each.location ?? []);
  const abandoned = state.addresses.some(isLost)
    ? ["all that is in the cluster, which is taken to be gone"]
    : [];
  report.kept = [...(seen?.kept.values() ?? []), ...abandoned];
  report.names = [
    ...new Set([
      ...doomed.flatMap((address) => nameAt(address, state) ?? []),
      ...(seen?.strays ?? []).map(({ what }) => what),
    ]),
  ].sort();

  const purge = once(async (): Promise<void> => {
    try {
      await pMap(purgeable, (each) => kindOf(each).purge?.(each.location ?? "", systems), {
        concurrency: 16,
      });
      report.purged = report.entries;
    } catch (error) {
      throw new Error(
        `Vault was not purged (${messageOf(error)}). Make sure that it has no versions left of ${report.entries.join(", ")}.`,
        { cause: error },
      );
    }
  });

  const destroy = () =>
    holding(async (hold) => {
      if (!seen && state.isEmpty && undeployed) return void (report.destroyed = true);
      context.note?.(`Destroying ${ref.name}…`);
      await holdLocks(context, [ref.name], hold);
      // Once more, since the question may have been open for long.
      const { kept, strays } = await look();
      report.kept = [...kept.values(), ...abandoned];
      await removeStrays(strays);
      const dropped = state.addresses.filter((address) => isLost(address) || kept.has(address));
      if (dropped.length > 0)
        await withBackend(context, stateConfiguration(location), (run) => run(["rm", ...dropped]));
      const rest = state.addresses.filter((address) => !dropped.includes(address));
      if (rest.length > 0) {
        await pMap(recorded, (each) => kindOf(each).deleteFirst?.(each, systems), {
          concurrency: 4,
        });
        const needs = (provider: string): boolean =>
          rest.some((address) => address.startsWith(`${provider}_`));
        const run = new StackRun(context, project, ref.name, hold);
        run.synthesize((app) => addEmptyStack(app, project, ref, needs));
        await run.plan({ destroy: true });
        await run.apply();
      }
      await purge();
      if (!clusterGone) {
        const left = (await findStrays(areas, wanted(), new State(), target.connect())).filter(
          ({ ours }) => ours,
        );
        if (left.length > 0)
          throw new Error(`Still there: ${someOf(left.map(({ what }) => what))}.`);
        if (asInFile && ref.kind !== "access")
          await refuseSurvivors(asInFile, state, undeployed && state.isEmpty);
      }
      report.destroyed = true;
    });
  const tell = (error: unknown): void => {
    if (report.error !== messageOf(error))
      report.error = [report.error, messageOf(error)].filter(Boolean).join("\n");
  };
  return { destroy, purge: () => purge().catch(tell) };
}
