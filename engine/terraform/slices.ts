import { blocksOf } from "./configuration";
import type { Block, Configuration } from "./configuration";

/** Cuts a stack's configuration down to some addresses, and what those refer to. */

/** Also finds text that only looks like an address, which makes a slice larger and never wrong. */
const ADDRESS = /(?:\b(?:data|ephemeral)\.)?\w+\.[\w-]+/g;
const TYPED = ["resource", "data", "ephemeral"] as const;
const NAMED = { locals: "local", output: "output" } as const;
/** The sections that every slice has whole. */
const COMMON = ["terraform", "provider", "variable"];

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(textsIn) : [];
}

export function isManaged(address: string): boolean {
  return !/^(data|ephemeral|local|output)\./.test(address);
}

export class Slicer {
  private readonly blocks: Map<string, unknown>;
  private readonly references = new Map<string, string[]>();

  constructor(private readonly whole: Configuration) {
    const known = ["//", "import", ...TYPED, ...Object.keys(NAMED), ...COMMON];
    // Leaving out a `moved` block, say, would replace a credential.
    const unknown = Object.keys(whole).find((section) => !known.includes(section));
    if (unknown)
      throw new TypeError(`A stack with ${unknown} blocks cannot be cut into slices yet.`);
    this.blocks = new Map([
      ...TYPED.flatMap((section) => [...blocksOf(whole, section)]),
      ...Object.entries(NAMED).flatMap(([section, prefix]) =>
        Object.entries(whole[section] ?? {}).map(([name, block]): [string, unknown] => [
          `${prefix}.${name}`,
          block,
        ]),
      ),
    ]);
  }

  has(address: string): boolean {
    return this.blocks.has(address);
  }

  /** The addresses, with all that they and the providers need. Those that have left the configuration stay. */
  closureOf(addresses: string[]): Set<string> {
    const closure = new Set([...addresses, ...this.referencesIn(this.whole.provider)]);
    for (const address of closure) {
      const found = this.references.get(address) ?? this.referencesIn(this.blocks.get(address));
      this.references.set(address, found);
      for (const each of found) closure.add(each);
    }
    return closure;
  }

  sliceOf(closure: Set<string>): Configuration {
    const slice: Record<string, Block> = {};
    for (const address of [...closure].filter((each) => this.blocks.has(each))) {
      const [first = "", ...rest] = (isManaged(address) ? `resource.${address}` : address).split(
        ".",
      );
      const path = [first === "local" ? "locals" : first, ...rest];
      const name = path.pop() ?? "";
      const parent = path.reduce<Block>((block, key) => (block[key] ??= {}) as Block, slice);
      parent[name] = this.blocks.get(address);
    }
    const imports = this.whole.import?.filter(({ to }) => closure.has(to));
    return {
      ...Object.fromEntries(COMMON.map((section) => [section, this.whole[section]])),
      ...slice,
      import: imports?.length ? imports : undefined,
    };
  }

  private referencesIn(block: unknown): string[] {
    return textsIn(block)
      .flatMap((text) => text.match(ADDRESS) ?? [])
      .filter((address) => this.blocks.has(address));
  }
}

/** Packs groups of addresses into batches of about a size. A group is never split. */
export function batchesOf(groups: string[][], size: number): string[][] {
  const batches: string[][] = [];
  for (const group of groups) {
    const last = batches.at(-1);
    if (last && last.length + group.length <= size) last.push(...group);
    else batches.push([...group]);
  }
  return batches;
}
