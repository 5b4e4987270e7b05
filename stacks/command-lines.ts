import { hasStack } from "./catalog";
import type { StackRef } from "./catalog";

/** Commands for the user to paste. Without `KEYTURN_CONFIG`, one would act on another file's stack. */

function quoted(word: string): string {
  return /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function commandLine(words: string[]): string {
  const file = process.env.KEYTURN_CONFIG;
  return [...(file ? [`KEYTURN_CONFIG=${quoted(file)}`] : []), ...words.map(quoted)].join(" ");
}

export function keyturnCommand(...args: string[]): string {
  return commandLine(["keyturn", ...args]);
}

/** The command that deploys a stack by itself. */
export function deployCommand(ref: StackRef): string {
  const hasDependency =
    "cluster" in ref && ref.kind !== "cluster" && hasStack(ref.cluster, "cluster");
  const flags = hasDependency ? ["--ignore-missing-stack-dependencies"] : [];
  return commandLine(["cdktf", "deploy", ref.name, ...flags]);
}
