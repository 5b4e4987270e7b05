import execa from "execa";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../../stacks/config/project";
import { makePrivateFolder } from "../../stacks/folders";
import { note } from "../terminal";

export interface RunOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
}

let running = 0;

/** Terraform gets Ctrl-C itself, and must be left to save its state. */
function outliveInterrupt(): void {
  note("Waiting for Terraform to stop…");
}

export interface Started {
  readonly process: execa.ExecaChildProcess;
  /** Its standard output, or an error with what it said. */
  readonly finished: Promise<string>;
}

/** Starts `terraform`, or the program in `TERRAFORM_BINARY_NAME`. Without `input`, that stays open. */
export function startTerraform(dir: string, args: string[], options: RunOptions): Started {
  const binary = process.env.TERRAFORM_BINARY_NAME || "terraform";
  const env = {
    TF_INPUT: "0",
    TF_IN_AUTOMATION: "1",
    TF_CLI_ARGS: "-no-color",
    // The user's might hold -auto-approve.
    TF_CLI_ARGS_apply: "",
    ...options.env,
  };
  const limits = { maxBuffer: 2 ** 29, cleanup: false, reject: false };
  if (running++ === 0) process.on("SIGINT", outliveInterrupt);
  const child = execa(binary, args, { cwd: dir, env, input: options.input, ...limits });
  const finished = child.then((result) => {
    if (--running === 0) process.off("SIGINT", outliveInterrupt);
    if ("code" in result && result.code === "ENOENT") {
      throw new Error(`${binary} is not on the PATH; install it, or set TERRAFORM_BINARY_NAME`);
    }
    if (result.signal) throw new Error(`${binary} ${args[0]} was killed by ${result.signal}.`);
    if (result.failed) throw new Error(`${binary} ${args[0]} failed:\n${result.stderr.trim()}`);
    return result.stdout;
  });
  return { process: child, finished };
}

export function terraform(dir: string, args: string[], options: RunOptions = {}): Promise<string> {
  return startTerraform(dir, args, { ...options, input: options.input ?? "" }).finished;
}

/** A private folder for one run of Terraform. Plans hold secrets, so it does not outlast the work. */
export async function inScratchFolder<T>(
  project: Place,
  work: (dir: string) => Promise<T>,
): Promise<T> {
  const dir = mkdtempSync(join(makePrivateFolder(project, "run"), "t-"));
  try {
    return await work(dir);
  } finally {
    const rescued = join(dir, "errored.tfstate");
    if (existsSync(rescued)) note(`Terraform could not save its state. Push ${rescued} by hand.`);
    else rmSync(dir, { recursive: true, force: true });
  }
}
