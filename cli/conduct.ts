import type { Context, Operation, Report } from "../engine";
import { ambientPlace } from "../stacks/config/project";
import { confirm, note } from "./terminal";

export interface OutputOptions {
  readonly yes?: boolean;
  readonly json?: boolean;
}

/** For `present` to return when the work must not go on. */
export const STOP = "stop";

export function ambientContext(): Context {
  const { file, cwd } = ambientPlace();
  return { file, cwd, env: process.env, note };
}

/**
 * Turns Ctrl-C or SIGTERM into a signal for the work, which can then end in order and say where things
 * stand. Terraform gets Ctrl-C itself, and must be left to save its state.
 */
export async function interruptible<T>(work: (context: Context) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => {
    note("Stopping in order…");
    controller.abort(new Error("Interrupted."));
  };
  process.on("SIGINT", abort).on("SIGTERM", abort);
  return work({ ...ambientContext(), signal: controller.signal }).finally(() =>
    process.off("SIGINT", abort).off("SIGTERM", abort),
  );
}

/** Prepares, asks once, and executes. `present` shows the reports, and returns the question if there is one. */
export function conduct<R extends Report>(
  prepare: (context: Context) => Promise<Operation<R>>,
  { yes }: OutputOptions,
  present: (reports: R[]) => string | undefined,
): Promise<R[]> {
  return interruptible(async (context) => {
    const operation = await prepare(context);
    try {
      const question = present(operation.reports);
      if (question === STOP) return operation.reports;
      if (question) await confirm(question, yes, context.signal);
      return await operation.execute();
    } finally {
      await operation.discard();
      if (operation.reports.some(({ error }) => error)) process.exitCode = 1;
    }
  });
}
