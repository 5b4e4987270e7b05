import { homedir } from "node:os";
import { resolve } from "node:path";

/** The folder that a file's paths start from. With `null`, they stay as typed, and none is opened. */
export type Folder = string | null;

/** A path as typed in the file: relative to the file's folder, or to the home folder after `~`. */
export function resolvePath(dir: string, path: string): string {
  return resolve(
    dir,
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** What plain data holds under a path of keys. */
export function valueAt(data: unknown, path: readonly string[]): unknown {
  const step = (at: unknown, key: string): unknown =>
    typeof at === "object" && at !== null && Object.hasOwn(at, key)
      ? Reflect.get(at, key)
      : undefined;
  return path.reduce(step, data);
}

/** A copy of plain data with another value under a path. All that is beside the path is shared. */
export function withValueAt<T>(data: T, [key, ...rest]: readonly string[], value: unknown): T {
  if (key === undefined) return value as T;
  return { ...data, [key]: withValueAt(valueAt(data, [key]), rest, value) };
}
