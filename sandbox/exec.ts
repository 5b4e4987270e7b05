import type { Options, ResultPromise } from "execa";

export type ExecOptions = Pick<
  Options,
  "cwd" | "env" | "input" | "reject" | "detached" | "timeout"
>;

/** A program whose output is kept as text, with both streams in `all`. */
export type Running = ResultPromise<ExecOptions & { all: true }>;
