import { setTimeout as sleep } from "node:timers/promises";

/** Asks until the answer is truthy. An error counts as "not yet", and is told if time runs out. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = 60,
  signal?: AbortSignal,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  let reason = "";
  do {
    signal?.throwIfAborted();
    try {
      const answer = await probe();
      if (answer) return answer;
    } catch (error) {
      reason = ` (${(error as Error).message})`;
    }
    await sleep(100);
  } while (Date.now() < deadline);
  throw new Error(`waited ${seconds} s in vain for ${what}${reason}`);
}
