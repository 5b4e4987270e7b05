import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { InputError, messageOf } from "../stacks/config/errors";
import { allEnded, concurrencyOf, progress } from "./concurrency";
import type { Context } from "./context";
import type { PlannedChange } from "./terraform/plan-text";

/** One stack's part in an operation. It is filled in as the work goes, so a failure can say how far it got. */
export interface Report {
  readonly stack: string;
  /** What Terraform would do, once it has been asked. */
  changes?: PlannedChange[];
  error?: string;
  /** A command that must run before any other is tried. */
  first?: string;
}

/** Work that has been prepared, and has changed nothing yet. It holds locks until either method is called. */
export interface Operation<R extends Report> {
  readonly reports: R[];
  /** Works on the stacks side by side, each after those that it needs. One that fails stops only those that need it. */
  execute(): Promise<R[]>;
  discard(): Promise<void>;
}

/** A failure that trying again would not mend until `first` has run. */
export class Obstacle extends Error {
  constructor(
    message: string,
    readonly first?: string,
  ) {
    super(message);
  }
}

/** Keeps a lock or a folder until the work has ended. */
export type Hold = (release: () => unknown) => void;

export interface Task<R extends Report> {
  readonly report: R;
  /** The stacks whose tasks must have succeeded. */
  readonly needs?: string[];
  /** Resolves to the second half. */
  prepare(): Promise<() => Promise<void>>;
  /** Is called after each half, with its failure if it had one. */
  conclude?(error?: unknown): void;
}

export function holdings(): { hold: Hold; release: () => Promise<void> } {
  const releases: (() => unknown)[] = [];
  const release = async (): Promise<void> => {
    for (const each of releases.splice(0).reverse()) await each();
  };
  return { hold: (each) => void releases.push(each), release };
}

export function holding<T>(work: (hold: Hold) => Promise<T>): Promise<T> {
  const { hold, release } = holdings();
  return work(hold).finally(release);
}

/** Enough to hide a few clusters that do not answer. Terraform has a bound of its own. */
const STACKS_AT_ONCE = 32;

/**
 * Prepares the tasks side by side, each after those that it needs, which must come before it. Bad input
 * rejects if there is only one, and nothing is held then. Among several, it fails that one alone.
 */
export async function prepareTasks<R extends Report>(
  context: Context,
  tasksOf: (hold: Hold) => Promise<Task<R>[]>,
): Promise<Operation<R>> {
  const { hold, release } = holdings();
  const { signal } = context;
  let tasks: Task<R>[] = [];
  let isOpen = true;
  const attempt = async <T>(task: Task<R>, half: () => Promise<T>): Promise<T | undefined> => {
    try {
      signal?.throwIfAborted();
      const result = await half();
      task.conclude?.();
      return result;
    } catch (error) {
      const isRefusal = error instanceof InputError && isOpen && tasks.length === 1;
      // A fault in keyturn itself keeps its stack trace.
      if (error instanceof TypeError || isRefusal) throw error;
      task.report.error = messageOf(
        (error as Error).name === "AbortError" ? signal?.reason : error,
      );
      if (error instanceof Obstacle) task.report.first = error.first;
      task.conclude?.(error);
      return undefined;
    }
  };
  const forEachTask = async (verb: string, work: (task: Task<R>) => Promise<unknown>) => {
    const [started, count] = [new Map<string, Promise<unknown>>(), progress(context, tasks.length)];
    for (const task of tasks) {
      const before = Promise.all((task.needs ?? []).map((name) => started.get(name)));
      const done = before.then(() => work(task)).then(() => count(`Stacks ${verb}`));
      started.set(task.report.stack, done);
    }
    await allEnded([...started.values()]);
  };

  const prepared = new Map<Task<R>, (() => Promise<void>) | undefined>();
  try {
    // A bad setting is told once, and not by each stack.
    concurrencyOf(context);
    tasks = await tasksOf(hold);
    const limit = pLimit(STACKS_AT_ONCE);
    // One starts in each turn of the event loop, so that the first ones' servers work meanwhile.
    const turns = pLimit(1);
    const prepare = async (task: Task<R>): Promise<void> => {
      await turns(() => setImmediate());
      prepared.set(task, await attempt(task, task.prepare));
    };
    await forEachTask("planned", (task) => limit(prepare, task));
  } catch (error) {
    await release();
    throw error;
  }

  const reports = tasks.map(({ report }) => report);
  const run = async (task: Task<R>): Promise<void> => {
    const failed = reports.find(({ stack, error }) => error && task.needs?.includes(stack));
    const work = prepared.get(task);
    if (failed) task.report.error ??= `It needs ${failed.stack}, which failed.`;
    else if (work) await attempt(task, work);
  };
  const execute = async (): Promise<R[]> => {
    if (!isOpen) throw new Error("The operation was executed or discarded; prepare it again.");
    isOpen = false;
    await forEachTask("finished", run).finally(release);
    return reports;
  };
  const discard = (): Promise<void> => release().finally(() => (isOpen = false));
  return { reports, execute, discard };
}
