import { execFile } from "node:child_process";
import type { ExecFileException } from "node:child_process";
import { redact } from "../redact";

/** Long enough to sign in with a browser. */
const TIMEOUT_MS = 180_000;

export interface Plugin {
  /** What errors call it. */
  readonly name: string;
  readonly command: string;
  readonly args?: string[];
  readonly cwd?: string;
  /** Values that no error may show. */
  readonly secrets?: string[];
  readonly installHint?: string;
}

/** Never Node's own message, which quotes the arguments. */
function reasonOf({ code, killed, signal }: ExecFileException, plugin: Plugin): string {
  if (code === "ENOENT") return `was not found; ${plugin.installHint ?? "install it"}`;
  if (typeof code === "string") return `could not be run (${code})`;
  if (killed) return `gave no answer in ${TIMEOUT_MS / 1000} s`;
  return `failed (${signal ?? `exit status ${code}`})`;
}

/** Runs a program that prints a credential as JSON. What it prints there is never quoted. */
export function runPlugin<T>(plugin: Plugin, env: NodeJS.ProcessEnv): Promise<T | null> {
  const { name, command, args, cwd, secrets } = plugin;
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(new Error(redact(`${name} ${reason}`, env, secrets).trim()));
    const child = execFile(command, args, { env, cwd, timeout: TIMEOUT_MS }, (error, out, said) => {
      if (error) return fail(reasonOf(error, plugin) + (said && `: ${said}`));
      try {
        resolve(JSON.parse(out) as T | null);
      } catch {
        fail("printed something that is not JSON; run it by hand to see what");
      }
    });
    child.stdin?.end();
  });
}
