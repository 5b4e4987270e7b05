import pMap from "p-map";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import { messageOf } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { deployedOf } from "../deployed";
import type { Deployed } from "../deployed";
import { addressesOf, itemsOf, vaultPathOf } from "../inventory";
import type { Item } from "../inventory";
import { once } from "../../engine/once";
import { inMemory } from "../terraform/in-memory";
import { readState } from "../terraform/state";
import type { State } from "../terraform/state";
import { readWebhookObjects } from "../webhooks/objects";
import { leftovers } from "./leftovers";
import { lookUp } from "./lookups";
import type { Entry, Source } from "./lookups";
import { VaultReader } from "./vault-reader";

export interface Row extends Omit<Deployed, "version"> {
  readonly stack: string;
  readonly name?: string;
  readonly kind?: Item["kind"];
  readonly fileVersion?: number;
  readonly deployedVersion?: number;
  readonly neverExpires?: boolean;
  /** `pending`: the file is ahead. `stale`: it is behind. `removed`: only the state still has it. */
  readonly status:
    "ok" | "pending" | "stale" | "removed" | "undeployed" | "unreachable" | "expiring";
  readonly detail?: string;
}

async function rowOf(source: Source, entry: Entry): Promise<Row> {
  const { project, ref } = source;
  const { item, deployed } = entry;
  const named = { stack: ref.name, name: item.name, kind: item.kind, fileVersion: item.version };
  if (!deployed) return { ...named, status: "undeployed" };
  const { version, ...dates } = deployed;
  const moved = ref.kind === "access" && dates.location !== vaultPathOf(project, ref, item.name);
  const status = version < item.version || moved ? "pending" : "ok";
  const live = await lookUp(source, entry).catch((error: unknown): Partial<Row> => ({
    status: "unreachable",
    detail: messageOf(error),
  }));
  const row: Row = { ...named, deployedVersion: version, ...dates, status, ...live };
  return version > item.version ? { ...row, status: "stale" } : row;
}

export async function rowsOf(project: Project, ref: StackRef): Promise<Row[]> {
  const stack = ref.name;
  let state: State;
  try {
    state = await readState(project, stateLocation(project, stack));
  } catch (error) {
    return [{ stack, status: "unreachable", detail: messageOf(error) }];
  }
  if (state.addresses.length === 0) return [{ stack, status: "undeployed" }];

  const built = inMemory((app) => addStack(app, project, ref));
  const entries = itemsOf(project, ref).flatMap((item): Entry[] => {
    const addresses = addressesOf(built, item);
    const [first, ...more] = deployedOf(state, item, addresses);
    return [first, ...more].map((deployed) => ({ item, addresses, deployed }));
  });
  const vault = new VaultReader(project.settings.vault);
  const webhooks = once(() => readWebhookObjects(project, ref));
  const others = state.addressesExcept(entries.flatMap(({ addresses }) => addresses));
  // An entry that only changes its kind keeps its path.
  const paths = new Set(
    ref.kind === "access" ? entries.map(({ item }) => vaultPathOf(project, ref, item.name)) : [],
  );
  const rows = [
    ...(await pMap(entries, (entry) => rowOf({ project, ref, state, vault, webhooks }, entry), {
      concurrency: 8,
    })),
    ...leftovers(stack, state, others).filter(({ location = "" }) => !paths.has(location)),
  ];
  return rows.length > 0 ? rows : [{ stack, status: "ok" }];
}
