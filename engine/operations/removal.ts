import { unique } from "../../lib/core/names";
import { byDeployOrder, matching, sectionOf } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { InputError } from "../../stacks/config/errors";
import type { Place } from "../../stacks/config/project";
import type { StackRecord, StackRecords } from "../../stacks/record/file";

export interface RemoveRequest {
  /** A cluster, a stack, or a pattern for any of those. */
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
  /** The keys that leave the file. */
  readonly paths: string[][];
}

export function selectRemoval(
  place: Place,
  records: StackRecords,
  clusters: string[],
  { target, forget }: RemoveRequest,
): Removal {
  const all = Object.entries(records);
  const known = [...clusters, ...all.flatMap(([, { cluster }]) => cluster ?? [])];
  const choices = unique([...known, ...Object.keys(records)]).map((name) => ({ name }));
  const names = new Set(matching("cluster or stack", target, choices).map(({ name }) => name));
  // Where a stack and a cluster have the same name, it stands for the stack.
  const whole = new Set([...names].filter((name) => !Object.hasOwn(records, name)));
  const goes = ([name, { cluster = "" }]: [string, StackRecord]): boolean =>
    names.has(name) || whole.has(cluster);
  const stacks = all.filter(goes).sort(([, a], [, b]) => byDeployOrder(b, a));

  for (const [name, { kind, cluster = "" }] of stacks) {
    if (kind !== "cluster") continue;
    if (!forget && all.some((other) => other[1].cluster === cluster && !goes(other))) {
      throw new InputError(
        `Other stacks run on ${name}; "${keyturnCommand(place, "remove", cluster)}" destroys them all.`,
      );
    }
    whole.add(cluster);
  }
  const sections = stacks.flatMap(([, { kind, cluster = "" }]) =>
    whole.has(cluster) ? [] : [sectionOf({ kind, clusterName: cluster })],
  );
  return { stacks, paths: [...[...whole].map((name) => ["clusters", name]), ...sections] };
}
