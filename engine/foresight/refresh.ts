import pMap from "p-map";
import type { Systems } from "../systems";
import type { Block } from "../terraform/configuration";
import type { StoredInstance, StoredResource } from "../terraform/state";
import { evaluate } from "./expression";
import type { ResourceType } from "./resource-type";
import { SOURCE_TYPES } from "./sources";
import { RESOURCE_TYPES } from "./types";
import { doubt, Partly } from "./values";
import type { Attributes } from "./values";

const VAULT_READS = 16;
const SOURCE_META = ["//", "depends_on", "lifecycle"];

interface Refreshed {
  readonly type: ResourceType;
  readonly key: StoredInstance["index_key"];
  readonly recorded: Attributes;
  /** The state's attributes with what was read of the real object. Left out if that is gone. */
  readonly real?: Attributes;
}

/** What a plan starts from. A resource or data source that could not be read for sure is left out. */
export interface Look {
  readonly resources: Map<string, Refreshed>;
  readonly sources: Map<string, Partly>;
}

async function readResource(resource: StoredResource, systems: Systems): Promise<Refreshed> {
  const type = RESOURCE_TYPES[resource.type] ?? doubt();
  const [only, ...more] = resource.instances;
  const { index_key: key, status, deposed, schema_version, attributes } = only ?? doubt();
  // An alias follows the bracket, and may lead to another cluster or Vault.
  if (!resource.provider?.endsWith("]") || more.length > 0) doubt();
  if (status || deposed || schema_version !== type.version) doubt();
  const recorded = type.decode?.(attributes) ?? attributes;
  if (!type.read) return { type, key, recorded, real: recorded };
  const found = await type.read(recorded, systems);
  return { type, key, recorded, real: found && { ...recorded, ...found } };
}

async function readSource(address: string, block: Block, systems: Systems): Promise<Partly> {
  const type = SOURCE_TYPES[address.split(".")[1] ?? ""] ?? doubt();
  if (Object.keys(block).some((key) => !SOURCE_META.includes(key) && !type.arguments.includes(key)))
    doubt();
  return new Partly(await type.read((name) => evaluate(block[name], doubt), systems));
}

async function readAll<Given, Read>(
  all: [address: string, Given][],
  read: (given: Given, address: string) => Promise<Read>,
  concurrency = Infinity,
): Promise<[string, Read][]> {
  const results: [string, Read][] = [];
  const attempt = async ([address, given]: [string, Given]): Promise<void> => {
    try {
      results.push([address, await read(given, address)]);
    } catch {
      // Whatever the fault is, Terraform will meet it too and tell of it, or else read the object.
    }
  };
  // Without a bound, each starts in this same tick, so that later callers share its listings.
  await (concurrency < Infinity
    ? pMap(all, attempt, { concurrency })
    : Promise.all(all.map(attempt)));
  return results;
}

/** Reads the cluster in a few listings, and meanwhile Vault's entries one by one. */
export async function refresh(
  stored: Map<string, StoredResource>,
  sources: Map<string, Block>,
  systems: Systems,
): Promise<Look> {
  const read = (resource: StoredResource): Promise<Refreshed> => readResource(resource, systems);
  const isInVault = ([address]: [string, unknown]): boolean => address.startsWith("vault_");
  const [others, found, inVault] = await Promise.all([
    readAll(
      [...stored].filter((each) => !isInVault(each)),
      read,
    ),
    readAll([...sources], (block, address) => readSource(address, block, systems)),
    readAll([...stored].filter(isInVault), read, VAULT_READS),
  ]);
  return { resources: new Map([...others, ...inVault]), sources: new Map(found) };
}
