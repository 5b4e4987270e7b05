import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../stacks/config/errors";
import { shownPath } from "../../stacks/config/project";
import type { Place, Project } from "../../stacks/config/project";
import { stateConfiguration } from "../../stacks/state/backend";
import type { Encryption } from "../../stacks/state/backend";
import type { StateLocation } from "../../stacks/state/location";
import { inScratchFolder, terraform } from "./run";

interface StateJson {
  readonly lineage?: string;
  readonly resources?: {
    mode: string;
    type: string;
    name: string;
    provider?: string;
    instances: { index_key?: string; deposed?: string; attributes: object }[];
  }[];
}

export interface Instance<A> {
  /** Without the key. */
  readonly address: string;
  readonly type: string;
  readonly key?: string;
  /** Its provider's. */
  readonly alias?: string;
  readonly attributes: A;
}

/** What a stack has deployed. It holds secrets: never print it. */
export class State {
  readonly lineage?: string;
  private readonly byAddress = new Map<string, Instance<object>[]>();

  constructor(readonly text: string) {
    const json = (text.trim() ? JSON.parse(text) : {}) as StateJson;
    this.lineage = json.lineage;
    for (const { mode, type, name, provider, instances } of json.resources ?? []) {
      const address = `${type}.${name}`;
      const alias = provider?.split("].")[1];
      const live = instances.filter(({ deposed }) => !deposed);
      if (mode !== "managed" || live.length === 0) continue;
      this.byAddress.set(
        address,
        live.map(({ index_key: key, attributes }) => ({ address, type, key, alias, attributes })),
      );
    }
  }

  get addresses(): string[] {
    return [...this.byAddress.keys()];
  }

  get instanceCount(): number {
    return [...this.byAddress.values()].flat().length;
  }

  addressesExcept(known: string[]): string[] {
    const excluded = new Set(known);
    return this.addresses.filter((address) => !excluded.has(address));
  }

  /** The instances of a type, among the given addresses or all. */
  instances<A>(type: string, among: string[] = this.addresses): Instance<A>[] {
    const addresses = among.filter((address) => address.startsWith(`${type}.`));
    return addresses.flatMap((address) => (this.byAddress.get(address) ?? []) as Instance<A>[]);
  }
}

/** Runs `terraform state …` commands, with no provider installed. */
export function withBackend<T>(
  project: Place,
  location: StateLocation,
  work: (state: (args: string[], input?: string) => Promise<string>) => Promise<T>,
  encryption?: Encryption,
): Promise<T> {
  return inScratchFolder(project, async (dir) => {
    const env = { TF_DATA_DIR: join(dir, ".terraform") };
    writeFileSync(
      join(dir, "main.tf.json"),
      JSON.stringify(stateConfiguration(location, encryption)),
    );
    mkdirSync(join(dir, "no-plugins"));
    await terraform(dir, ["init", "-plugin-dir=no-plugins"], { env }).catch((error: Error) => {
      // By then the backend is ready; only the providers that the state names are missing.
      if (!/Failed to query available provider packages/.test(error.message)) throw error;
    });
    return work((args, input) => terraform(dir, ["state", ...args], { env, input }));
  });
}

/** Terraform rewrites a local state in place, so a kill can cut it short, or leave it to pass for undeployed. */
function readStateFile(path: string): State {
  const [text, backup] = [readFileSync(path, "utf8"), `${path}.backup`];
  try {
    if (text !== "" || !existsSync(backup)) return new State(text);
  } catch {
    // The parser's message would quote the state.
  }
  throw new Error(
    `${shownPath(path)} is cut short. Unless Terraform is writing it now, copy ${shownPath(backup)} over it, and deploy.`,
  );
}

export async function readState(project: Project, location: StateLocation): Promise<State> {
  if (location.type === "local") {
    if (!existsSync(location.place)) return new State("");
    const state = readStateFile(location.place);
    if (!location.encrypted) return state;
  }
  return new State(await withBackend(project, location, (state) => state(["pull"])));
}

/** Local state is in one checkout only, so elsewhere its absence does not mean that nothing is deployed. */
export function requireState(stack: string, { type, place }: StateLocation): void {
  if (type !== "local" || existsSync(place)) return;
  throw new InputError(
    `${stack} has no state at ${shownPath(place)}. Run this where it was deployed or, if it never was, add --undeployed.`,
  );
}
