import pMap from "p-map";
import type { Acceptable } from "../../lib/guards/acceptable";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { FIRST_ENDPOINT } from "../../stacks/first-endpoint";
import { stateLocation } from "../../stacks/state/location";
import type { Shared } from "../clients/kubernetes/locate";
import type { Context } from "../context";
import { findDifferences } from "../foresight";
import { confirmIdentity, pinsIn, refuseTakeover } from "../identity";
import { kindOf } from "../kinds";
import { vaultStrays } from "../kinds/token/stray-entries";
import type { Hold } from "../operation";
import { effectsOf } from "../plan/effects";
import { findStrays, refuseUnowned, removeStrays } from "../strays";
import { fileTarget } from "../target";
import type { Target } from "../target";
import type { Configuration } from "../terraform/configuration";
import { PartedRun } from "../terraform/parted-run";
import type { Work } from "../terraform/parted-run";
import { MOST_IN_SLICE, MOST_TARGETS } from "../terraform/parts";
import { outputChangesIn } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import type { Run } from "../terraform/stack-run";
import { State } from "../terraform/state";
import { lockState } from "../terraform/state-lock";
import { joinViews } from "../views";
import type { Found } from "../views";
import { refuseHarm, refuseStale, refuseTaken } from "./deploy-guards";
import { beyondRepair, withRepairs } from "./deploy-repairs";
import { revocationIn } from "./deploy-revocation";
import { workFor } from "./deploy-work";
import type { PlanReport } from "./plan-report";
import { deletionOf } from "./rotation-plan";

export interface PlanRequest {
  /**
   * Names or patterns. The stacks that those depend on are not added.
   * @default - all
   */
  readonly stacks?: string[];
  /**
   * Ask Terraform about all of every stack.
   * @default - of an access stack, Terraform gets only what differs
   */
  readonly full?: boolean;
}

export interface DeployRequest extends PlanRequest {
  /**
   * What may be another one than these stacks were deployed with, and is pinned anew.
   * @default - nothing
   */
  readonly accept?: Acceptable[];
  /**
   * The state is lost: delete keyturn's accounts and entries that it lacks, and issue them anew.
   * @default - they are deleted only where this state made the access namespace
   */
  readonly clearStrays?: boolean;
}

export interface DeployReport extends PlanReport {
  applied: boolean;
  /** Such as `vault_paths`. None is secret. */
  outputs?: Record<string, unknown>;
}

export interface Subject {
  readonly project: Project;
  readonly ref: StackRef;
  /** Only an access stack's, since only such a stack is compared without Terraform. */
  readonly configuration?: Configuration;
  readonly shared: Shared;
}

function targetOf(context: Context, { project, ref, configuration, shared }: Subject): Target {
  const target = fileTarget(context, project, ref, shared);
  if (!configuration) return target;
  const { rotatables = [], areas = [] } = configuration["//"]?.keyturn ?? {};
  return { ...target, wanted: () => rotatables, areas: () => areas };
}

/** Whether parts are quicker than one run on the whole stack. */
function gainsByParts({ common, groups }: Work, state: State, canSlice: boolean): boolean {
  const size = common.length + groups.flat().length;
  return canSlice ? !state.isEmpty || size > MOST_IN_SLICE : !state.isEmpty && size <= MOST_TARGETS;
}

/** Plans one stack. Terraform runs only if it may have work. */
export async function planDeploy(
  context: Context,
  subject: Subject,
  { accept = [], clearStrays, full }: DeployRequest,
  report: DeployReport,
  hold: Hold,
): Promise<{ isFirst: boolean; execute: () => Promise<void> }> {
  const { project, ref, configuration } = subject;
  const compared = accept.length > 0 ? undefined : configuration;
  const lock = full
    ? undefined
    : compared && (await lockState(context, stateLocation(project, ref.name), hold));
  const target = targetOf(context, subject);
  const [state, systems, areas] = [await target.readState(), target.connect(), target.areas()];
  await confirmIdentity(target, state, systems, accept);
  const views = joinViews(target.wanted(), state);
  const { things, departed } = views;
  refuseTakeover(state, target, departed);
  refuseStale(things, target);
  const [seen, found] = await Promise.all([
    compared && findDifferences(compared, state, systems),
    findStrays(areas, things, state, systems),
  ]);
  const differences = full ? undefined : seen;
  const suspects = found.filter(({ adopted }) => !adopted);
  refuseTaken(suspects);
  // The state's entries were written to another Vault, and give no right to these paths.
  if (accept.includes("vault"))
    refuseTaken(await findStrays(areas, things, new State(), systems, [vaultStrays]));

  const conclude = ({ outputs }: State): void => {
    report.outputs = Object.fromEntries(
      Object.entries(outputs).map(([name, { value }]) => [name, value]),
    );
    report.applied = true;
  };
  const isFirst = Object.keys(state.outputs).length === 0;
  const hasStrays = suspects.some(({ ours }) => ours);
  if (differences?.size === 0 && !hasStrays) {
    lock?.release();
    [report.changes, report.effects] = [[], []];
    return { isFirst, execute: async () => conclude(state) };
  }

  context.note?.(`Planning ${ref.name}…`);
  const repaired = configuration && (await withRepairs(configuration, views, state, systems));
  const work = repaired && differences && workFor(repaired, state, [...differences.keys()]);
  const open = (): Run => {
    if (work && gainsByParts(work, state, !!lock)) {
      const setting = { context, project, name: ref.name, configuration: repaired };
      return new PartedRun(setting, work, hold, lock);
    }
    lock?.release();
    const whole = new StackRun(context, project, ref.name, hold);
    if (repaired) whole.write(repaired);
    else whole.synthesize((app) => addStack(app, project, ref));
    return whole;
  };
  const run = open();
  const replace = [...pinsIn(state, accept).map(({ address }) => address), ...beyondRepair(seen)];
  if (accept.includes("cluster") && state.has(FIRST_ENDPOINT)) replace.push(FIRST_ENDPOINT);
  const changes = (await run.plan({ saved: true, detailed: !differences, replace })).map(
    (each) => ({
      ...each,
      drift: each.drift ?? seen?.get(each.resource)?.drift,
    }),
  );

  // What a run elsewhere was making looked like a stray. The plan has waited for its lock, so it has ended.
  const settled = hasStrays ? await target.readState() : undefined;
  const suspected = new Set(suspects.map(({ what }) => what));
  const strays = (settled ? await findStrays(areas, things, settled, systems) : []).filter(
    ({ ours, what }) => ours && suspected.has(what),
  );
  if (settled && !clearStrays) refuseUnowned(areas, settled, strays);
  await refuseHarm(changes, state, systems, areas);
  const revokeFirst = await revocationIn(context, target, changes, { state, systems });
  report.changes = [...strays.map(deletionOf), ...changes, ...outputChangesIn(run.text)];
  report.effects = effectsOf(views, report.changes);
  report.terraform = run.text;

  const execute = async (): Promise<void> => {
    if (report.changes?.length) context.note?.(`Applying ${ref.name}…`);
    await removeStrays(strays);
    await revokeFirst?.();
    // Even with no change of a resource, a refreshed record may be new.
    await run.apply();
    // Terraform takes an entry whose last version was deleted for gone, and leaves the older ones.
    const purge = (each: Found) =>
      each.location ? kindOf(each).purge?.(each.location, systems) : undefined;
    await pMap(departed, purge, { concurrency: 16 });
    conclude(await target.readState());
    lock?.release();
  };
  return { isFirst, execute };
}
