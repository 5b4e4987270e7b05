import type { Area, TokenFacts } from "../../lib/access/facts";
import { literals } from "../../lib/core/expression";
import { isManaged } from "../clients/metadata";
import type { Listed } from "../clients/metadata";
import type { Difference } from "../foresight";
import type { Thing } from "../kinds/kind";
import { recordedLedgers } from "../kinds/token/recorded";
import type { Systems } from "../systems";
import type { Configuration } from "../terraform/configuration";
import { isOfType } from "../terraform/state";
import type { State } from "../terraform/state";
import type { Views } from "../views";

/** The imports of access namespaces that keyturn has made, and the state lacks. */
async function importsOf(
  areas: Area[],
  things: Thing[],
  state: State,
  systems: Systems,
): Promise<{ to: string }[]> {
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

/** An access stack's configuration, with what only a look at the state and the cluster can add. */
export async function withRepairs(
  configuration: Configuration,
  { things, departed }: Views,
  state: State,
  systems: Systems,
): Promise<Configuration> {
  const areas = configuration["//"]?.keyturn?.areas ?? [];
  const imports = [
    ...(configuration.import ?? []),
    ...(await importsOf(areas, things, state, systems)),
  ];
  // The state may know of removed names that the cluster's ledger does not, or there may be none yet.
  const leaving = departed.flatMap(({ name, version }) =>
    name && version ? [[name, `${version}`] as const] : [],
  );
  const recorded = [...recordedLedgers(state).values()].flatMap((each) => [...each]);
  const lines = literals(Object.fromEntries([...leaving, ...recorded]));
  const memories = areas.flatMap(({ memory }) => (memory ? [[memory, lines] as const] : []));
  return {
    ...configuration,
    import: imports.length > 0 ? imports : undefined,
    locals: configuration.locals && { ...configuration.locals, ...Object.fromEntries(memories) },
  };
}

/**
 * The drifted resources that their provider cannot mend in place. Its patch of a binding's subjects is
 * rejected once their kind has changed, and it takes no notice of an expiring entry's deleted version.
 */
export function beyondRepair(differences = new Map<string, Difference>()): string[] {
  const isBeyond = (address: string, drift = ""): boolean =>
    isOfType(address, "vault_kv_secret_v2") ? drift !== "" : drift.includes("subjects");
  return [...differences].flatMap(([address, { drift }]) =>
    isBeyond(address, drift) ? address : [],
  );
}
