import { join } from "node:path";
import { lock } from "proper-lockfile";
import { makePrivateFolder } from "../stacks/folders";
import { waitFor } from "./clients/wait";
import { placeIn } from "./context";
import type { Context } from "./context";
import { holding } from "./operation";
import type { Hold } from "./operation";

export const FILE_LOCK = "the file";
const AN_HOUR = 3600;

/** Keeps every other keyturn on this machine from the named stacks, or from the file. */
export async function holdLocks(context: Context, names: string[], hold: Hold): Promise<void> {
  const folder = makePrivateFolder(placeIn(context), "locks");
  // Always in the same order, so that two commands cannot wait for each other.
  for (const name of new Set(names.toSorted())) {
    const take = () =>
      lock(join(folder, encodeURIComponent(name)), { realpath: false, stale: 30_000 }).catch(
        (error: NodeJS.ErrnoException) => (error.code === "ELOCKED" ? undefined : error),
      );
    const atOnce = await take();
    if (!atOnce && name !== FILE_LOCK)
      context.note?.(`Waiting for another keyturn to finish with ${name}…`);
    const release = atOnce ?? (await waitFor(`the lock on ${name}`, take, AN_HOUR, context.signal));
    if (typeof release !== "function") throw release;
    hold(release);
  }
}

/** For a short write, which is finished even after an interrupt. */
export function locked<T>(context: Context, name: string, work: () => T | Promise<T>): Promise<T> {
  return holding(async (hold) => {
    await holdLocks({ ...context, signal: undefined }, [name], hold);
    return work();
  });
}
