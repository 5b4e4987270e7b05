import { setTimeout as sleep } from "node:timers/promises";

/** PostgreSQL's backend locks the whole database while any one state is new, and races to make its tables. */
const BUSY = /locked\s+for\s+workspace\s+creation|violates\s+unique\s+constraint\s+"pg_/i;
const PATIENCE_MS = 30 * 60_000;

/** Tries again while another stack keeps the backend busy. Terraform has done nothing by then. */
export async function whenFree<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (!BUSY.test((error as Error).message) || Date.now() > deadline) throw error;
    }
    await sleep(200);
  }
}
