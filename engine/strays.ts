import pMap from "p-map";
import type { Area, TokenFacts } from "../lib/access/facts";
import { LEDGER_NAME } from "../lib/access/ledger";
import type { Rotatable } from "../lib/rotation/manifest";
import { someOf } from "./clients/metadata";
import type { Stray } from "./kinds/stray";
import { vaultStrays } from "./kinds/token/stray-entries";
import { clusterStrays } from "./kinds/token/strays";
import type { Systems } from "./systems";
import type { Target } from "./target";
import type { State } from "./terraform/state";
import { recordedIn } from "./views";

export type { Stray };

export class Unowned extends Error {}

/** Asks the cluster and Vault what the areas hold that the state lacks. */
export async function findStrays(
  areas: Area[],
  things: Rotatable[],
  state: State,
  systems: Systems,
  finders = [clusterStrays, vaultStrays],
): Promise<Stray[]> {
  const tokens = things.flatMap(({ kind, facts }) =>
    kind === "token" ? (facts as TokenFacts) : [],
  );
  const found = areas.flatMap((area) => {
    const wanted = tokens.filter(({ namespace }) => namespace === area.namespace);
    return finders.map((find) => find({ area, wanted, state, systems }));
  });
  return (await Promise.all(found)).flat();
}

/** The declared areas, and those whose namespace only the state could tell. */
export function areasOf(target: Target, things: Rotatable[]): Area[] {
  const learned = things.flatMap(({ kind, facts, unknown }) =>
    kind === "token" && !unknown?.length ? (facts as TokenFacts) : [],
  );
  return [
    ...new Map(
      [...learned, ...target.areas()].map((each): [string, Area] => [
        `${each.clusterProvider} ${each.namespace}`,
        each,
      ]),
    ).values(),
  ];
}

/** The areas where the state has its things, whatever the file's name is by now. */
export function deployedAreas(wanted: Area[], state: State): Area[] {
  const namespaces = state.objects("kubernetes_namespace_v1");
  const [first] = recordedIn(state, ["token"]).map(({ facts }) => facts as Partial<TokenFacts>);
  const ledger = state.objects("kubernetes_config_map_v1").find(({ name }) => name === LEDGER_NAME);
  const namespace = first?.namespace ?? ledger?.namespace;
  const folder = first?.vaultPath?.replace(/\/[^/]+$/, "");
  if (wanted.length === 0) return namespace ? [{ namespace, folder }] : [];
  return wanted.map((area) => ({
    ...area,
    namespace: namespaces.find(({ address }) => address === area.home)?.name ?? area.namespace,
  }));
}

/**
 * Throws unless this state made the areas. If it did not, as in a clone without the local state, the
 * strays are someone's working deployment.
 */
export function refuseUnowned(areas: Area[], state: State, strays: Stray[]): void {
  const ours = strays.filter((each) => each.ours);
  const homes = state.objects("kubernetes_namespace_v1").map(({ name }) => name);
  const owns =
    areas.every(({ namespace }) => homes.includes(namespace)) &&
    !ours.some(({ name }) => name === LEDGER_NAME);
  if (owns || ours.length === 0) return;
  throw new Unowned(
    `${ours[0]?.name} still exists, and this state lacks it: ${someOf(ours.map(({ what }) => what))}. Run this where it was deployed. If that state is lost, --clear-strays deletes these, and their tokens die.`,
  );
}

/** Accounts go first, so that no token outlives a failure halfway. */
export async function removeStrays(strays: Stray[]): Promise<void> {
  for (const signsIn of [true, undefined]) {
    const some = strays.filter((each) => each.ours && each.signsIn === signsIn);
    await pMap(some, (each) => each.remove(), { concurrency: 16 });
  }
}
