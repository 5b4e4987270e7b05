import { spawn } from "node:child_process";
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Hold } from "../operation";
import { redact } from "../redact";
import { hintFor } from "./hints";
import { splitDump } from "./rescue";
import type { FailedRun } from "./rescue";

export interface RunOptions {
  readonly dir: string;
  readonly env: NodeJS.ProcessEnv;
  /** Without it, standard input stays open, and Terraform may ask. */
  readonly input?: string;
  /** Is told when a run has failed, with the state if Terraform printed it. Returns what to add to the error. */
  readonly rescue?: (failed: FailedRun) => Error | undefined;
  /** Only for a run that changes nothing. */
  readonly timeoutSeconds?: number;
  /** An open file whose lock must last as long as Terraform does, even if keyturn is killed. */
  readonly lockedFile?: number;
}

export interface Started {
  readonly process: ChildProcessWithoutNullStreams;
  /** Its standard output, which may hold secrets; or an error, which holds none. */
  readonly finished: Promise<string>;
}

function environmentOf({ env, input }: RunOptions): NodeJS.ProcessEnv {
  // Providers log what they send, and without a file that would end up in an error.
  const isLog = (name: string): boolean => name.startsWith("TF_LOG") && !env.TF_LOG_PATH;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !isLog(name))),
    TF_INPUT: input === undefined ? "1" : "0",
    TF_IN_AUTOMATION: "1",
    TF_CLI_ARGS: "-no-color",
    // The user's might hold -auto-approve.
    TF_CLI_ARGS_apply: "",
  };
}

export function binaryOf(env: NodeJS.ProcessEnv): string {
  return env.TERRAFORM_BINARY_NAME || "terraform";
}

export function startTerraform(args: string[], options: RunOptions): Started {
  const { dir, env, input, rescue, lockedFile, timeoutSeconds = 0 } = options;
  const binary = binaryOf(env);
  const child = spawn(binary, args, {
    cwd: dir,
    env: environmentOf(options),
    stdio: ["pipe", "pipe", "pipe", lockedFile ?? "ignore"],
  }) as ChildProcessWithoutNullStreams;
  // Not spawn's own, whose timer outlives a program that cannot be started.
  if (timeoutSeconds) setTimeout(() => child.kill("SIGKILL"), timeoutSeconds * 1000).unref();
  // Writing to a process that has ended is an error, which must not hide what it said.
  child.stdin.on("error", () => undefined);
  if (input !== undefined) child.stdin.end(input);
  const ended = once(child, "close").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    throw new Error(`${binary} is not on the PATH; install it, or set TERRAFORM_BINARY_NAME`);
  });
  const finished = Promise.all([text(child.stdout), text(child.stderr), ended]).then(
    ([stdout, stderr]) => {
      if (child.exitCode === 0) return stdout;
      if (child.killed)
        throw new Error(`${binary} ${args[0]} got no answer in ${timeoutSeconds} s`);
      const { said, dump } = splitDump(stderr);
      const how = child.signalCode
        ? `was killed by ${child.signalCode}.`
        : `failed:\n${redact(said.trim(), env)}\n${hintFor(said)}`.trim();
      const failure = rescue?.({ dir, dump }) ?? new Error();
      failure.message = `${binary} ${args[0]} ${how}\n${failure.message}`.trim();
      throw failure;
    },
  );
  return { process: child, finished };
}

export function terraform(args: string[], options: RunOptions): Promise<string> {
  return startTerraform(args, { ...options, input: options.input ?? "" }).finished;
}

/** A private folder for one run of Terraform. Plans hold secrets, so it does not outlast the work. */
export function scratchFolder(parent: string, hold: Hold): string {
  const dir = mkdtempSync(join(parent, "t-"));
  hold(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}
