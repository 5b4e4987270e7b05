import { describeProblem } from "../../lib/core/validation";
import type { Problem } from "../../lib/core/validation";

const MOST_SHOWN = 100;

/** A mistake of the user's: it is shown without a stack trace, and the exit status is 2. */
export class InputError extends Error {}

export interface LocatedProblem extends Problem {
  readonly line?: number;
}

/** Every mistake in a configuration, one on each line of the message. */
export class ConfigError extends InputError {
  constructor(
    source: string,
    readonly problems: LocatedProblem[],
  ) {
    const lines = problems
      .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
      .slice(0, MOST_SHOWN)
      .map((problem) => {
        const place = problem.line === undefined ? source : `${source}:${problem.line}`;
        // A key may be a stranger's, from a pull request, and must not steer the terminal.
        return `${place}: ${describeProblem(problem)}`.replace(/\p{Cc}/gu, " ");
      });
    if (problems.length > MOST_SHOWN) lines.push(`and ${problems.length - MOST_SHOWN} more`);
    super(lines.join("\n"));
  }
}

export function messageOf(error: unknown): string {
  return (error as Error).message;
}

/** Runs a program's work, and turns a failure into a message and the exit status. */
export async function runProgram(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(error instanceof TypeError ? error : messageOf(error));
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
