import { join } from "node:path";
import { check, lock } from "proper-lockfile";
import { makePrivateFolder } from "../stacks/folders";
import { waitFor } from "./clients/wait";
import { lockSecondsOf, placeIn } from "./context";
import type { Context } from "./context";
import { holding } from "./operation";
import type { Hold } from "./operation";

export const FILE_LOCK = "the file";
export const PROVIDERS_LOCK = "the providers";
const AN_HOUR = 3600;
/** A holder renews its lock this often. One that was killed has left a lock, which lapses. */
const RENEWAL = { realpath: false, update: 1000, stale: 30_000 };

/** Another run has the stack. */
export class Locked extends Error {}

/**
 * Keeps every other keyturn on this machine from a stack, or from the file. It gives up at the
 * deadline, unless the holder seems dead.
 */
export async function holdLock(
  context: Context,
  name: string,
  hold: Hold,
  deadline = Infinity,
): Promise<void> {
  const path = join(makePrivateFolder(placeIn(context), "locks"), encodeURIComponent(name));
  const take = () =>
    lock(path, RENEWAL).catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== "ELOCKED") return error;
      const givesUp = Date.now() >= deadline && (await check(path, { ...RENEWAL, stale: 5000 }));
      return givesUp && new Locked(`Another keyturn is working on ${name}. Try again after it.`);
    });
  const atOnce = await take();
  if (!atOnce && name !== FILE_LOCK && !name.startsWith(PROVIDERS_LOCK))
    context.note?.(`Waiting for another keyturn to finish with ${name}…`);
  const release = atOnce || (await waitFor(`the lock on ${name}`, take, AN_HOUR, context.signal));
  if (typeof release !== "function") throw release;
  hold(release);
}

/** Takes what locks it can, and resolves to why it lacks the others. One stack alone waits its turn. */
export async function holdLocks(
  context: Context,
  names: string[],
  hold: Hold,
  seconds = names.length > 1 ? lockSecondsOf(context) : Infinity,
): Promise<Map<string, Locked>> {
  const deadline = Date.now() + seconds * 1000;
  const lacking = new Map<string, Locked>();
  // Always in the same order, so that two commands cannot wait for each other.
  for (const name of names.toSorted()) {
    await holdLock(context, name, hold, deadline).catch((error: unknown) => {
      if (!(error instanceof Locked)) throw error;
      lacking.set(name, error);
    });
  }
  return lacking;
}

/** For a short write, which is finished even after an interrupt. */
export function locked<T>(context: Context, name: string, work: () => T | Promise<T>): Promise<T> {
  return holding(async (hold) => {
    await holdLock({ ...context, signal: undefined }, name, hold);
    return work();
  });
}
