import { prerequisitesOf } from "./catalog";
import type { StackRef } from "./catalog";
import { DEFAULT_FILE } from "./config/project";
import type { Place } from "./config/project";

/** Commands for the user to paste. Without `KEYTURN_CONFIG`, one would act on another file's stack. */

function quoted(word: string): string {
  return /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(...words: string[]): string {
  return words.map(quoted).join(" ");
}

function commandLine({ file = DEFAULT_FILE }: Place, words: string[]): string {
  return (file === DEFAULT_FILE ? "" : `KEYTURN_CONFIG=${quoted(file)} `) + shellLine(...words);
}

export function keyturnCommand(place: Place, ...args: string[]): string {
  return commandLine(place, ["keyturn", ...args]);
}

/** The command that deploys a stack by itself. */
export function deployCommand(place: Place, ref: StackRef): string {
  const flags = prerequisitesOf(ref).length > 0 ? ["--ignore-missing-stack-dependencies"] : [];
  return commandLine(place, ["cdktf", "deploy", ref.name, ...flags]);
}
