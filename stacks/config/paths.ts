import { homedir } from "node:os";
import { resolve } from "node:path";

/** A path as typed in the file: relative to the file's folder, or to the home folder after `~`. */
export function resolvePath(dir: string, path: string): string {
  return resolve(
    dir,
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );
}
