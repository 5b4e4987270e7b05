import type { App } from "cdktf";
import pMap from "p-map";
import type { Area, TokenFacts } from "../../lib/access/facts";
import { TopLevelBlock } from "../../lib/core/top-level-block";
import type { Acceptable } from "../../lib/guards/acceptable";
import { AccessStack } from "../../stacks/access-stack";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { FIRST_ENDPOINT } from "../../stacks/first-endpoint";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { isManaged, someOf } from "../clients/metadata";
import type { Listed } from "../clients/metadata";
import type { Context } from "../context";
import { foreignObjectsIn, refuseInUse } from "../dependents";
import { confirmIdentity, pinsIn, refuseTakeover } from "../identity";
import { lagFinding } from "../inspect";
import { kindOf } from "../kinds";
import type { Thing } from "../kinds/kind";
import { recordedLedgers } from "../kinds/token/recorded";
import { vaultStrays } from "../kinds/token/stray-entries";
import type { Hold, Report } from "../operation";
import { findStrays, refuseUnowned, removeStrays } from "../strays";
import type { Stray } from "../strays";
import type { Systems } from "../systems";
import { fileTarget } from "../target";
import type { Target } from "../target";
import type { PlannedChange } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import { State } from "../terraform/state";
import { joinViews, lagOf, recordedIn } from "../views";
import type { Found } from "../views";
import { deletionOf } from "./rotation-plan";

export interface DeployRequest {
  /**
   * The stacks to deploy. Those that they depend on are not added.
   * @default - all
   */
  readonly stacks?: string[];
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

export interface DeployReport extends Report {
  /** The stack that must exist before this one can be planned. It is then applied with no further look. */
  plannedAfter?: string;
  applied: boolean;
  /** Such as `vault_paths`. None is secret. */
  outputs?: Record<string, unknown>;
}

function refuseStale(things: Thing[], target: Target): void {
  const lines = things.filter(lagOf).map((thing) => {
    const { problem, remedy } = lagFinding(thing, target);
    return `\n  ${thing.name} ${problem}; ${remedy}`;
  });
  if (lines.length > 0) throw new Error(`The file is behind what is deployed:${lines.join("")}`);
}

function refuseTaken(strays: Stray[]): void {
  const taken = strays.filter(({ ours, wanted }) => wanted && !ours).map(({ what }) => what);
  if (taken.length === 0) return;
  throw new Error(
    `keyturn did not make the ${someOf(taken)}, and will not overwrite it. Rename the user, adopt the account with adoptSecret, or move that away.`,
  );
}

/** Refuses a plan that would take others' things down with keyturn's. */
async function refuseHarm(
  changes: PlannedChange[],
  state: State,
  systems: Systems,
  areas: Area[],
): Promise<void> {
  const doomed = new Set(
    changes
      .filter(({ action }) => action === "delete" || action === "replace")
      .map(({ resource }) => resource),
  );
  if (doomed.size === 0) return;
  await refuseInUse(
    recordedIn(state).filter(({ resources }) => doomed.has(resources.issuer[0] ?? "")),
    systems,
  );
  for (const { address, name } of state.objects("kubernetes_namespace_v1")) {
    const foreign = doomed.has(address)
      ? await foreignObjectsIn(name, state, systems, areas.length > 0)
      : [];
    if (foreign.length === 0) continue;
    throw new Error(
      `This would delete the namespace ${name}, with ${someOf(foreign)}. Move those, or keep it: in the stack's folder under cdktf.out, run terraform state rm ${address}.`,
    );
  }
}

/** The imports of access namespaces that keyturn has made, and the state lacks. */
async function importsOf(
  areas: Area[],
  things: Thing[],
  state: State,
  systems: Systems,
): Promise<object[]> {
  // An adoption imports the namespace itself.
  if (things.some(({ facts }) => (facts as TokenFacts).adopted)) return [];
  const imports = areas.map(async ({ home = "", namespace }) => {
    const found = state.has(home)
      ? undefined
      : await systems.object<Listed>(undefined, `/api/v1/namespaces/${namespace}`);
    return found && isManaged(found.metadata) ? [{ to: home, id: namespace }] : [];
  });
  return (await Promise.all(imports)).flat();
}

/** Plans one stack, with the checks that Terraform cannot make, or would word less well. */
export async function planDeploy(
  context: Context,
  project: Project,
  ref: StackRef,
  { accept = [], clearStrays }: DeployRequest,
  report: DeployReport,
  hold: Hold,
): Promise<{ isFirst: boolean; execute: () => Promise<void> }> {
  context.note?.(`Planning ${ref.name}…`);
  const target = fileTarget(context, project, ref);
  const [state, systems, areas] = [await target.readState(), target.connect(), target.areas()];
  await confirmIdentity(target, state, systems, accept);
  const { things, departed } = joinViews(target.wanted(), state);
  refuseTakeover(state, target, departed);
  refuseStale(things, target);
  const suspects = (await findStrays(areas, things, state, systems)).filter(
    ({ adopted }) => !adopted,
  );
  refuseTaken(suspects);
  // The state's entries were written to another Vault, and give no right to these paths.
  if (accept.includes("vault"))
    refuseTaken(await findStrays(areas, things, new State(), systems, [vaultStrays]));

  const imports = await importsOf(areas, things, state, systems);
  const build = (app: App): KeyturnStack => {
    const stack = addStack(app, project, ref);
    // The state may know of removed names that the cluster's ledger does not, or there may be none yet.
    if (stack instanceof AccessStack && stack.access) {
      const leaving = departed.flatMap(({ name, version }) =>
        name && version ? [[name, `${version}`] as const] : [],
      );
      const lines = [...recordedLedgers(state).values()].flatMap((each) => [...each]);
      stack.access.ledger.remembered = Object.fromEntries([...leaving, ...lines]);
    }
    if (imports.length > 0) new TopLevelBlock(stack, "imports", () => ({ import: imports }));
    return stack;
  };
  const run = new StackRun(context, project, hold, build);
  const replace = pinsIn(state, accept).map(({ address }) => address);
  if (accept.includes("cluster") && state.has(FIRST_ENDPOINT)) replace.push(FIRST_ENDPOINT);
  const changes = await run.plan({ saved: true, replace });

  // What a run elsewhere was making looked like a stray. The plan has waited for its lock, so it has ended.
  const settled = suspects.some(({ ours }) => ours) ? await target.readState() : undefined;
  const suspected = new Set(suspects.map(({ what }) => what));
  const strays = (settled ? await findStrays(areas, things, settled, systems) : []).filter(
    ({ ours, what }) => ours && suspected.has(what),
  );
  if (settled && !clearStrays) refuseUnowned(areas, settled, strays);
  await refuseHarm(changes, state, systems, areas);
  report.changes = [...strays.map(deletionOf), ...changes];

  const execute = async (): Promise<void> => {
    await removeStrays(strays);
    // Even with no change of a resource, an output or a refreshed record may be new.
    await run.apply();
    // Terraform takes an entry whose last version was deleted for gone, and leaves the older ones.
    const purge = (each: Found) =>
      each.location ? kindOf(each).purge?.(each.location, systems) : undefined;
    await pMap(departed, purge, { concurrency: 16 });
    const { outputs } = await target.readState();
    report.outputs = Object.fromEntries(
      Object.entries(outputs).map(([name, { value }]) => [name, value]),
    );
    report.applied = true;
  };
  return { isFirst: Object.keys(state.outputs).length === 0, execute };
}
