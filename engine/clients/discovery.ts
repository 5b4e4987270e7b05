import type { Systems } from "../systems";

/** A type of object that an API server serves. */
export interface ApiResource {
  readonly group: string;
  /** Plural, or `<plural>/<subresource>`. */
  readonly name: string;
  readonly kind: string;
  readonly singularName?: string;
  readonly shortNames?: string[];
  readonly namespaced: boolean;
  readonly verbs: string[];
  /** Such as `/apis/apps/v1`. */
  readonly base: string;
}

export interface Discovery {
  readonly resources: ApiResource[];
  /** The groups whose own server did not answer. */
  readonly silent: string[];
}

type Groups = { groups: { name: string; versions: { groupVersion: string }[] }[] };

/** Every type, at the most preferred version that has it. */
export function discover(systems: Systems, provider?: string): Promise<Discovery> {
  return systems.share(`${provider} discovery`, async () => {
    const cluster = systems.cluster(provider);
    const { groups = [] } = (await cluster.get<Groups>("/apis")) ?? {};
    const bases = groups.flatMap(({ name, versions }) =>
      versions.map(({ groupVersion }) => ({ group: name, base: `/apis/${groupVersion}` })),
    );
    const silent: string[] = [];
    const lists = [{ group: "", base: "/api/v1" }, ...bases].map(async (place) => {
      const list = await cluster
        .get<{ resources: ApiResource[] }>(place.base)
        .catch(() => void silent.push(place.group));
      return (list?.resources ?? []).map((each) => ({ ...each, ...place }));
    });
    const byName = new Map<string, ApiResource>();
    for (const each of (await Promise.all(lists)).flat()) {
      const key = `${each.group} ${each.name}`;
      if (!byName.has(key)) byName.set(key, each);
    }
    return { resources: [...byName.values()], silent };
  });
}
