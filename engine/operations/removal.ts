import { unique } from "../../lib/core/names";
import { suggest } from "../../lib/core/validation";
import { byDeployOrder, sectionOf } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { InputError } from "../../stacks/config/errors";
import type { Place } from "../../stacks/config/project";
import type { StackRecord, StackRecords } from "../../stacks/record/file";

export interface RemoveRequest {
  /** A cluster, or one stack. */
  readonly target: string;
  /**
   * Only drop the record, and destroy nothing.
   * @default false
   */
  readonly forget?: boolean;
  /**
   * The cluster no longer exists: destroy what lies outside it.
   * @default false
   */
  readonly clusterGone?: boolean;
  /**
   * A stack without a local state was never deployed.
   * @default false
   */
  readonly undeployed?: boolean;
  /**
   * The state is lost: delete keyturn's accounts and entries that it lacks.
   * @default - they are deleted only where this state made the access namespace
   */
  readonly clearStrays?: boolean;
}

export interface Removal {
  /** In the order in which they are destroyed: the reverse of deploying. */
  readonly stacks: [string, StackRecord][];
  /** The key that leaves the file. */
  readonly path: string[];
}

export function selectRemoval(
  place: Place,
  records: StackRecords,
  clusters: string[],
  { target, forget }: RemoveRequest,
): Removal {
  const stacksOfCluster = (name?: string): Removal["stacks"] =>
    Object.entries(records)
      .filter(([, { cluster }]) => cluster === name)
      .sort(([, a], [, b]) => byDeployOrder(b, a));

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
  const { cluster = "", kind } = record;
  if (kind !== "cluster")
    return { stacks: [[target, record]], path: sectionOf({ kind, clusterName: cluster }) };
  if (stacksOfCluster(cluster).length > 1 && !forget) {
    throw new InputError(
      `Other stacks run on ${target}; "${keyturnCommand(place, "remove", cluster)}" destroys them all.`,
    );
  }
  return { stacks: [[target, record]], path: ["clusters", cluster] };
}
