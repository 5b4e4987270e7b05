import pMap from "p-map";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import { messageOf } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { describeCertificate } from "../clients/aws";
import { VaultClient } from "../clients/vault";
import { awaitsDelivery, deployedOf, vaultPathsIn } from "../deployed";
import type { Deployed } from "../deployed";
import { addressesOf, itemsOf, vaultPathOf } from "../inventory";
import type { Item } from "../inventory";
import { inMemory } from "../terraform/in-memory";
import { readState } from "../terraform/state";
import type { State } from "../terraform/state";

export interface Row extends Omit<Deployed, "version"> {
  readonly stack: string;
  readonly name?: string;
  readonly kind?: Item["kind"];
  readonly fileVersion?: number;
  readonly deployedVersion?: number;
  /** `pending`: the file is ahead. `stale`: it is behind. `removed`: only the state still has it. */
  readonly status:
    "ok" | "pending" | "stale" | "removed" | "undeployed" | "unreachable" | "expiring";
  readonly detail?: string;
}

/** The state cannot know what the API server granted, or that ACM has renewed. */
async function liveDates(
  project: Project,
  vault: () => VaultClient,
  item: Item,
  location = "",
): Promise<Partial<Row>> {
  if (item.holder?.expiresAfter && location) {
    const expiresAt = (await vault().read(location))?.expires_at;
    if (!expiresAt || Number.isNaN(Date.parse(expiresAt)))
      return {
        status: "pending",
        detail: `${location} is missing or was edited; deploy to mend it`,
      };
    return { expiresAt };
  }
  if (item.kind !== "acm") return {};
  const identity = project.settings.certificates?.[item.name] ?? {};
  const { NotBefore, NotAfter } = await describeCertificate(identity, location);
  return { issuedAt: NotBefore?.toISOString(), expiresAt: NotAfter?.toISOString() };
}

/** What has left the file and still lives. */
function leftovers(stack: string, state: State, known: Set<string>): Row[] {
  const others = state.addresses.filter((address) => !known.has(address));
  const arns = state.instances<{ arn: string }>("aws_acm_certificate", others);
  const leaves = state.instances("tls_locally_signed_cert", others);
  return [
    ...vaultPathsIn(state, others),
    ...arns.map(({ attributes }) => attributes.arn),
    ...leaves.map(({ address }) => address),
  ].map((location) => ({
    stack,
    location,
    status: "removed",
    detail: `the next deploy deletes ${location}`,
  }));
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
  const items = itemsOf(project, ref).map((item) => ({
    item,
    addresses: addressesOf(built, item),
  }));
  let client: VaultClient | undefined;
  const vault = (): VaultClient => (client ??= new VaultClient(project.settings.vault));

  const rowOf = async (item: Item, addresses: string[], deployed?: Deployed): Promise<Row> => {
    const named = { stack, name: item.name, kind: item.kind, fileVersion: item.version };
    if (!deployed) return { ...named, status: "undeployed" };
    const { version, ...dates } = deployed;
    const moved = ref.kind === "access" && dates.location !== vaultPathOf(project, ref, item.name);
    const behind = version < item.version || moved || awaitsDelivery(state, item, addresses);
    const status = version > item.version ? "stale" : behind ? "pending" : "ok";
    const row: Row = { ...named, deployedVersion: version, ...dates, status };
    return liveDates(project, vault, item, dates.location).then(
      (live) => ({ ...row, ...live }),
      (error: unknown) => ({ ...row, status: "unreachable", detail: messageOf(error) }),
    );
  };
  const pairs = items.flatMap(({ item, addresses }) => {
    const [first, ...more] = deployedOf(state, item, addresses);
    return [first, ...more].map((deployed) => ({ item, addresses, deployed }));
  });
  const rows = await pMap(pairs, (each) => rowOf(each.item, each.addresses, each.deployed), {
    concurrency: 8,
  });
  const all = [
    ...rows,
    ...leftovers(stack, state, new Set(items.flatMap(({ addresses }) => addresses))),
  ];
  return all.length > 0 ? all : [{ stack, status: "ok" }];
}
