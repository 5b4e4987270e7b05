import { randomUUID } from "node:crypto";
import { fsyncSync, ftruncateSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { sync as writeAtomically } from "write-file-atomic";
import { backupOf } from "../../stacks/state/cut-short";
import type { StateLock } from "./state-lock";

interface Resource {
  readonly module?: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
}

interface StateJson {
  readonly serial: number;
  readonly lineage: string;
  readonly terraform_version?: string;
  readonly outputs?: Record<string, unknown>;
  readonly resources?: Resource[];
}

function addressOf({ module, mode, type, name }: Resource): string {
  return [module, mode === "data" && mode, type, name].filter(Boolean).join(".");
}

/** A state's resources and outputs, by their addresses. */
function entriesOf({ resources = [], outputs = {} }: StateJson): Map<string, unknown> {
  return new Map([
    ...resources.map((each): [string, unknown] => [addressOf(each), each]),
    ...Object.entries(outputs).map(([name, each]): [string, unknown] => [`output.${name}`, each]),
  ]);
}

/** A local state under its lock. It hands slices to Terraform, and takes back what became of them. */
export class WholeState {
  private readonly original: string;
  private readonly entries: Map<string, unknown>;
  private head: StateJson;
  private unsaved = false;
  private wasSaved = false;

  constructor(private readonly lock: Pick<StateLock, "path" | "file">) {
    this.original = readFileSync(lock.path, "utf8");
    const fresh = { version: 4, serial: 0, lineage: randomUUID() };
    this.head = this.original ? (JSON.parse(this.original) as StateJson) : fresh;
    this.entries = entriesOf(this.head);
  }

  /** The state as a text, whole or with only some addresses. */
  text(addresses: Iterable<string> = this.entries.keys()): string {
    const [outputs, resources]: [Record<string, unknown>, unknown[]] = [{}, []];
    for (const address of [...addresses].filter((each) => this.entries.has(each))) {
      const entry = this.entries.get(address);
      if (address.startsWith("output.")) outputs[address.slice("output.".length)] = entry;
      else resources.push(entry);
    }
    // Terraform works out the checks' results anew in each plan.
    const json = { ...this.head, outputs, resources, check_results: null };
    return `${JSON.stringify(json, null, 2)}\n`;
  }

  /** Takes some addresses from a slice. Returns false for half a slice, as while Terraform writes it. */
  merge(text: string, addresses: string[]): boolean {
    let slice: StateJson;
    try {
      slice = JSON.parse(text) as StateJson;
    } catch {
      return false;
    }
    const found = entriesOf(slice);
    for (const address of addresses) {
      if (isDeepStrictEqual(found.get(address), this.entries.get(address))) continue;
      if (found.has(address)) this.entries.set(address, found.get(address));
      else this.entries.delete(address);
      if (!this.unsaved) this.head = { ...this.head, serial: this.head.serial + 1 };
      this.head = { ...this.head, terraform_version: slice.terraform_version };
      this.unsaved = true;
    }
    return true;
  }

  /**
   * In place, since a Terraform that waits for the lock has the file open already. The backup gets the
   * new state first, so a kill leaves one of the two whole.
   */
  save(): void {
    if (!this.unsaved) return;
    const [{ path, file }, text] = [this.lock, this.text()];
    writeAtomically(backupOf(path), text);
    this.wasSaved = true;
    ftruncateSync(file);
    writeFileSync(path, text);
    fsyncSync(file);
    this.unsaved = false;
  }

  /** Saves, and leaves the backup as Terraform does: with the state from before the run. */
  finish(): void {
    this.save();
    if (!this.wasSaved) return;
    if (this.original) writeAtomically(backupOf(this.lock.path), this.original);
    else rmSync(backupOf(this.lock.path));
  }
}
