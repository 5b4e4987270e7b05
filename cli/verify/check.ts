import { messageOf } from "../../stacks/config/errors";

/** One thing to prove. `run` throws when it does not hold. */
export interface Check {
  readonly stack: string;
  readonly name: string;
  readonly run: () => Promise<void>;
}

export interface Result {
  readonly stack: string;
  readonly name: string;
  readonly ok: boolean;
  readonly problem?: string;
  readonly remedy?: string;
}

/** The remedy where a deploy would go back to an older version. */
export const PULL = "pull: the file is behind what is deployed";

export class Fault extends Error {
  constructor(
    problem: string,
    readonly remedy: string,
  ) {
    super(problem);
  }
}

export async function resultOf({ stack, name, run }: Check): Promise<Result> {
  try {
    await run();
    return { stack, name, ok: true };
  } catch (error) {
    const remedy =
      error instanceof Fault ? error.remedy : "check the connection and your credentials";
    return { stack, name, ok: false, problem: messageOf(error), remedy };
  }
}
