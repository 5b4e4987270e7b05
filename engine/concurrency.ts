import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { LimitFunction } from "p-limit";
import { InputError } from "../stacks/config/errors";
import type { Context } from "./context";

const queues = new WeakMap<NodeJS.ProcessEnv, LimitFunction>();

/** How many Terraforms may run at once. Each takes about 250 MB with its providers, and mostly waits. */
export function concurrencyOf({ env }: Pick<Context, "env">): number {
  const given = env.KEYTURN_CONCURRENCY;
  if (!given) return Math.min(2 * availableParallelism(), 8);
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new InputError(`KEYTURN_CONCURRENCY is "${given}"; give a whole number from 1.`);
}

/** Runs work that starts Terraform, once there is room for another. */
export function inTurn<T>(context: Pick<Context, "env">, work: () => Promise<T>): Promise<T> {
  const queue = queues.get(context.env) ?? pLimit(concurrencyOf(context));
  queues.set(context.env, queue);
  return queue(work);
}

/** Like `Promise.all`, but rejects only when all have ended, so that nothing runs on without its locks. */
export async function allEnded<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Resolves to nothing if the work takes longer. The work goes on. */
export function within<T>(seconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), seconds * 1000);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Counts what is done, and tells of it every few seconds. */
export function progress({ note }: Context, total: number): (what: string, more?: number) => void {
  let [done, toldAt] = [0, Date.now()];
  return (what, more = 1) => {
    done += more;
    if (done >= total || Date.now() - toldAt < 2000) return;
    toldAt = Date.now();
    note?.(`${what}: ${done} of ${total}`);
  };
}
