import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { stacksOf } from "../catalog";
import { shownPath } from "../config/project";
import type { Project } from "../config/project";
import { stateLocation } from "./location";

/** Terraform rewrites a local state in place, so a kill can cut it short, or leave it to pass for undeployed. */

/** A file that changed more lately than this may be in the middle of a write. */
const SETTLED_MS = 3000;

export function backupOf(path: string): string {
  return `${path}.backup`;
}

export function cutShortFault(path: string): string {
  return `${path} is cut short or lost. Unless Terraform is writing it now, or keyturn has named a rescued copy, copy ${backupOf(path)} over it, and deploy. To start from nothing, delete both.`;
}

/** Reads only the end, to keep synth fast. A state's last brace starts a line, unless all of it is one line. */
function endsEarly(path: string, size: number): boolean {
  if (size === 0) return existsSync(backupOf(path));
  const [end, file] = [Buffer.alloc(Math.min(size, 16)), openSync(path, "r")];
  readSync(file, end, { position: size - end.length });
  closeSync(file);
  return !/([^ ]|\S )\}\s*$/.test(end.toString());
}

/** For a synth that Terraform follows: that has no advice of its own for half a state. */
export function refuseCutShort(project: Project): void {
  for (const { name } of stacksOf(project.settings)) {
    const { type, place } = stateLocation(project, name);
    const file = type === "local" ? statSync(place, { throwIfNoEntry: false }) : undefined;
    if (file && Date.now() - file.mtimeMs > SETTLED_MS && endsEarly(place, file.size))
      throw new Error(cutShortFault(shownPath(place)));
  }
}
