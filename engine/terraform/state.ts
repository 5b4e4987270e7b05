import type { Metadata } from "../clients/metadata";

/** An instance, in the state's own words. */
export interface StoredInstance {
  readonly index_key?: string | number;
  readonly status?: string;
  readonly deposed?: string;
  readonly schema_version?: number;
  readonly dependencies?: string[];
  readonly attributes: Record<string, unknown>;
}

/** A resource or a data source, in the state's own words. */
export interface StoredResource {
  readonly mode: string;
  readonly module?: string;
  readonly type: string;
  readonly name: string;
  readonly provider?: string;
  readonly instances: StoredInstance[];
}

interface StateJson {
  readonly lineage?: string;
  readonly outputs?: Record<string, { value: unknown; type?: unknown; sensitive?: boolean }>;
  readonly resources?: StoredResource[];
}

export interface Instance<A = object> {
  /** Without the key. */
  readonly address: string;
  readonly key?: string;
  /** Its provider's. */
  readonly alias?: string;
  /** Every address that it was made after, directly or not. */
  readonly dependencies: string[];
  readonly attributes: A;
}

export function isOfType(address: string, type: string): boolean {
  return address.startsWith(`${type}.`);
}

/** What a stack has deployed. It holds secrets: never print it. */
export class State {
  readonly lineage?: string;
  readonly outputs: NonNullable<StateJson["outputs"]>;
  readonly addresses: string[];
  /** All that it holds: also data sources, modules' resources, and deposed instances. */
  readonly stored: StoredResource[];
  private readonly byAddress = new Map<string, Instance[]>();

  constructor(readonly text = "") {
    const {
      lineage,
      outputs = {},
      resources = [],
    } = (text.trim() ? JSON.parse(text) : {}) as StateJson;
    [this.lineage, this.outputs, this.stored] = [lineage, outputs, resources];
    for (const { mode, module, type, name, provider, instances } of resources) {
      const [address, alias] = [`${type}.${name}`, provider?.split("].")[1]];
      const live = instances
        .filter(({ deposed }) => !deposed)
        .map(({ index_key: key, dependencies = [], attributes }) => ({
          address,
          key: key as string | undefined,
          alias,
          dependencies,
          attributes,
        }));
      if (mode === "managed" && !module && live.length > 0) this.byAddress.set(address, live);
    }
    this.addresses = [...this.byAddress.keys()];
  }

  get isEmpty(): boolean {
    return this.addresses.length === 0;
  }

  /** Takes an address with or without a key. */
  has(address: string): boolean {
    const [resource = "", key] = address.split(/\["|"\]/);
    return this.at(resource).some((each) => key === undefined || each.key === key);
  }

  at<A = object>(address: string): Instance<A>[] {
    return (this.byAddress.get(address) ?? []) as Instance<A>[];
  }

  /** The metadata of the Kubernetes objects of a type, or of all. */
  objects(type?: string): (Metadata & { address: string; provider?: string })[] {
    return this.addresses
      .filter((address) => (type ? isOfType(address, type) : address.startsWith("kubernetes_")))
      .flatMap((address) => this.at<{ metadata?: Metadata[] }>(address))
      .flatMap(({ address, alias, attributes }) => {
        const provider = alias && `kubernetes.${alias}`;
        return (attributes.metadata ?? []).map((each) => ({ ...each, address, provider }));
      });
  }

  /** The instances of a type, among the given addresses or all. */
  instances<A = object>(type: string, among: string[] = this.addresses): Instance<A>[] {
    return among
      .filter((address) => isOfType(address, type))
      .flatMap((address) => this.at<A>(address));
  }
}
