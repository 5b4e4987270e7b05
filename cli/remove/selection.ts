import { suggest } from "../../lib/core/validation";
import { unique } from "../../lib/core/names";
import { CLUSTER_STACK_KINDS, sectionOf } from "../../stacks/catalog";
import type { ClusterStackKind } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { InputError } from "../../stacks/config/errors";
import type { StackRecord, StackRecords } from "../../stacks/record/file";

export interface Removal {
  /** In the order in which they are destroyed: the reverse of deploying. */
  readonly stacks: [string, StackRecord][];
  /** The key that leaves the file. */
  readonly path: string[];
}

export function selectRemoval(
  records: StackRecords,
  clusters: string[],
  target: string,
  forget?: boolean,
): Removal {
  const order = ([, { kind }]: [string, StackRecord]): number =>
    CLUSTER_STACK_KINDS.indexOf(kind as ClusterStackKind);
  const stacksOfCluster = (name?: string): Removal["stacks"] =>
    Object.entries(records)
      .filter(([, { cluster }]) => cluster === name)
      .sort((a, b) => order(b) - order(a));

  const record = Object.hasOwn(records, target) ? records[target] : undefined;
  if (!record) {
    const known = unique([
      ...clusters,
      ...Object.values(records).flatMap(({ cluster }) => cluster ?? []),
    ]);
    if (known.includes(target))
      return { stacks: stacksOfCluster(target), path: ["clusters", target] };
    const choices = [...known, ...Object.keys(records)];
    throw new InputError(`There is no cluster or stack "${target}"; ${suggest(target, choices)}`);
  }
  const { cluster, kind } = record;
  if (cluster === undefined) return { stacks: [[target, record]], path: ["certificates"] };
  if (kind === "cluster" && stacksOfCluster(cluster).length > 1 && !forget) {
    throw new InputError(
      `Other stacks run on ${target}; "${keyturnCommand("remove", cluster)}" destroys them all.`,
    );
  }
  const section = kind === "cluster" ? [] : [sectionOf(kind as ClusterStackKind)];
  return { stacks: [[target, record]], path: ["clusters", cluster, ...section] };
}
