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

/** The errors among what a command printed. With `-json` they are lines of standard output. */
function diagnosticsOf({ stdout, stderr }: execa.ExecaReturnValue): string {
  const errors = stdout
    .split("\n")
    .filter((line) => line.includes('"@level":"error"') && line.includes('"diagnostic"'))
    .map(
      (line) =>
        (JSON.parse(line) as { diagnostic: { summary: string; detail: string } }).diagnostic,
    )
    .map(({ summary, detail }) => `Error: ${summary}\n${detail}`.trim());
  return [...new Set(errors), stderr.trim()].filter(Boolean).join("\n");
}

/** Runs `terraform`, or the program in `TERRAFORM_BINARY_NAME`, and returns its standard output. */
export async function terraform(
  dir: string,
  args: string[],
  options: RunOptions = {},
): Promise<string> {
  const binary = process.env.TERRAFORM_BINARY_NAME || "terraform";
  const env = { TF_INPUT: "0", TF_IN_AUTOMATION: "1", TF_CLI_ARGS: "-no-color", ...options.env };
  const limits = { maxBuffer: 2 ** 29, cleanup: false, reject: false };
  if (running++ === 0) process.on("SIGINT", outliveInterrupt);
  const result = await execa(binary, args, {
    cwd: dir,
    env,
    input: options.input ?? "",
    ...limits,
  });
  if (--running === 0) process.off("SIGINT", outliveInterrupt);
  if ("code" in result && result.code === "ENOENT") {
    throw new Error(`${binary} is not on the PATH; install it, or set TERRAFORM_BINARY_NAME`);
  }
  if (result.failed) throw new Error(`${binary} ${args[0]} failed:\n${diagnosticsOf(result)}`);
  return result.stdout;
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
