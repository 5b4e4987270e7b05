import pMap from "p-map";
import { createInterface } from "node:readline";

/** Results go to standard output; questions and progress to standard error, so `--json` stays clean. */

export function note(line: string): void {
  console.error(line);
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printTable(head: string[], rows: string[][]): void {
  const all = [head, ...rows];
  const widths = head.map((_, at) => Math.max(...all.map((row) => row[at]?.length ?? 0)));
  const pad = (cell: string, at: number): string => cell.padEnd(widths[at] ?? 0);
  console.log(all.map((row) => row.map(pad).join("  ").trimEnd()).join("\n"));
}

export class Declined extends Error {}

/** Throws unless the user agrees. No answer, as in a script without `--yes`, is a no. */
export async function confirm(question: string, yes?: boolean): Promise<void> {
  if (yes) return;
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const interrupt = (): void => lines.close();
  process.once("SIGINT", interrupt);
  const { value } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  process.off("SIGINT", interrupt);
  lines.close();
  if (!/^\s*y(es)?\s*$/i.test(value ?? "")) {
    throw new Declined("Nothing was changed. Answer y, or pass --yes.");
  }
}

/** Turns Ctrl-C or SIGTERM into a signal for the work, which can then end in order and say where things stand. */
export async function interruptible<T>(work: (interrupt: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error("Interrupted."));
  process.on("SIGINT", abort).on("SIGTERM", abort);
  try {
    return await work(controller.signal);
  } catch (error) {
    throw (error as Error).name === "AbortError" ? controller.signal.reason : error;
  } finally {
    process.off("SIGINT", abort).off("SIGTERM", abort);
  }
}

/** Works on the items a few at a time, and counts them off. */
export async function withProgress<T, R>(
  title: string,
  items: T[],
  concurrency: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  let [done, shownAt] = [0, Date.now()];
  const { isTTY } = process.stderr;
  const counted = async (item: T): Promise<R> => {
    const result = await work(item);
    done += 1;
    if (Date.now() - shownAt > (isTTY ? 100 : 2000)) {
      shownAt = Date.now();
      process.stderr.write(`${title}: ${done} of ${items.length}${isTTY ? "\x1b[K\r" : "\n"}`);
    }
    return result;
  };
  return pMap(items, counted, { concurrency }).finally(
    () => isTTY && process.stderr.write("\x1b[K"),
  );
}
