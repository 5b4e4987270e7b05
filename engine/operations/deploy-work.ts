import { unique } from "../../lib/core/names";
import { blocksOf } from "../terraform/configuration";
import type { Configuration } from "../terraform/configuration";
import type { Work } from "../terraform/parted-run";
import { isManaged } from "../terraform/slices";
import type { State } from "../terraform/state";
import { addressesIn } from "../views";

function isGuard({ lifecycle }: { lifecycle?: object }): boolean {
  return !!lifecycle && ("precondition" in lifecycle || "postcondition" in lifecycle);
}

/** What Terraform must be given, for a deploy in which these addresses differ. */
export function workFor(configuration: Configuration, state: State, differing: string[]): Work {
  const resources = blocksOf(configuration, "resource");
  const holders = (configuration["//"]?.keyturn?.rotatables ?? []).map((each) =>
    addressesIn(each.resources),
  );
  const leaving = differing.filter((address) => isManaged(address) && !resources.has(address));
  const groupOf = new Map(
    [...holders, ...leaving.map((address) => [address])].flatMap((group) =>
      group.map((address) => [address, group] as const),
    ),
  );
  // What is leaving is in no manifest. It goes with what it depends on, and with what depends on it.
  for (const address of groupOf.keys()) {
    for (const dependency of state.at(address).flatMap((each) => each.dependencies)) {
      const [a, b] = [groupOf.get(address), groupOf.get(dependency)];
      if (!a || !b || a === b) continue;
      const [larger, smaller] = a.length < b.length ? [b, a] : [a, b];
      for (const each of smaller) groupOf.set(each, larger);
      larger.push(...smaller);
    }
  }
  const guards = [...resources].flatMap(([address, block]) => (isGuard(block) ? address : []));
  // A data source that has left the configuration may hold a secret, which only Terraform drops.
  const data = blocksOf(configuration, "data");
  const unread = state.stored
    .map(({ mode, type, name }) => `${mode}.${type}.${name}`)
    .filter((address) => address.startsWith("data.") && !data.has(address));
  return {
    common: unique([...differing, ...guards, ...unread]).filter((address) => !groupOf.has(address)),
    groups: unique(differing.map((address) => groupOf.get(address))).filter((group) => !!group),
  };
}
