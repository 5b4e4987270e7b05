import { stacksOf } from "../catalog";
import type { StackRef } from "../catalog";
import { ConfigError } from "./errors";
import { checkSettings, projectFromYaml } from "./project";
import type { Place, Project } from "./project";
import type { Settings } from "./schema";
import type { YamlFile } from "./yaml-file";

export interface Usable {
  /** Without the clusters that have a mistake. */
  readonly project: Project;
  /** Those clusters' stacks, of which only the name and kind can be relied on. */
  readonly broken?: { ref: StackRef; fault: ConfigError }[];
}

const without = (map: object, keys: unknown[]): object =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

/** For a leak, which must not wait on every cluster because one has a typo or lacks its kubeconfig. */
export function usablePartOf(file: YamlFile, place: Place): Usable {
  try {
    return { project: projectFromYaml(file, place) };
  } catch (error) {
    if (!(error instanceof ConfigError) || file.problems.length > 0) throw error;
    const byCluster = Map.groupBy(error.problems, ({ path: [key, name] }) =>
      key === "clusters" ? name?.toString() : undefined,
    );
    if (byCluster.has(undefined)) throw error;
    const data = file.data as Settings;
    const broken = [...byCluster].flatMap(([name = "", problems]) => {
      const clusters = { [name]: { access: {}, ...data.clusters[name] } };
      const fault = new ConfigError(file.source, problems);
      return stacksOf({ clusters } as Settings).map((ref) => ({ ref, fault }));
    });
    const stacks = broken.map(({ ref }) => ref.name);
    const clusters = without(data.clusters, [...byCluster.keys()]);
    const rest = checkSettings(
      { ...data, clusters, rotations: without(data.rotations ?? {}, stacks) },
      place.dir,
    );
    if (rest.problems) throw error;
    return { project: { ...place, settings: rest.value }, broken };
  }
}
