import type { Rights } from "../../../lib/access/facts";
import { routeToTokens } from "../../../lib/access/token-reach";
import type { Rules } from "../../../lib/access/token-reach";
import { groupsOf } from "./rbac";
import type { Binding, Rbac } from "./rbac";

/** Rules, and where they hold. Cluster-wide has no namespace. */
export interface Power {
  readonly rules?: Rules;
  readonly namespace?: string;
}

export function powerOf({ rules, metadata }: Binding): Power {
  return { rules, namespace: metadata.namespace };
}

/** What a grant would give, whether or not its bindings still exist. */
export function powersOf({ rules, clusterRole = "", namespaces }: Rights, rbac: Rbac): Power[] {
  const held = rules ?? rbac.rulesOf(clusterRole);
  return (namespaces ?? [undefined]).map((namespace) => ({ rules: held, namespace }));
}

export interface Reach {
  /** Such as "can get secrets in guard, and so act as …, which can list secrets cluster-wide". */
  readonly way: string;
  /** The accounts of other namespaces that the way leads through. */
  readonly through: string[];
}

/**
 * The shortest way from some powers to the tokens in `home`. Whoever can read a namespace's tokens, or
 * run its pods, has the powers of its accounts too.
 */
export function reachOf(start: Power[], home: string, rbac: Rbac): Reach | undefined {
  const taken = new Set<string>();
  const queue = [{ powers: start, way: "", through: [] as string[] }];
  for (const { powers, way: before, through } of queue) {
    for (const { rules = [], namespace } of powers) {
      const route = namespace && taken.has(namespace) ? undefined : routeToTokens(rules);
      if (!route) continue;
      const way = `${before}can ${route.verb} ${route.resource} ${namespace ? `in ${namespace}` : "cluster-wide"}`;
      if (!namespace || namespace === home) return { way, through };
      taken.add(namespace);
      for (const account of [...rbac.accountsIn(namespace), groupsOf(namespace)[0]]) {
        queue.push({
          powers: rbac.bindingsOf([account]).map(powerOf),
          way: `${way}, and so act as ${account}, which `,
          through: [...through, account],
        });
      }
    }
  }
  return undefined;
}
