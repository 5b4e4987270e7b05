import { DEFAULT_FILE } from "./config/project";
import type { Place } from "./config/project";

/** Commands for the user to paste. Without `KEYTURN_CONFIG`, one would act on another file's stack. */

function quoted(word: string): string {
  return /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(...words: string[]): string {
  return words.map(quoted).join(" ");
}

export function keyturnCommand({ file = DEFAULT_FILE }: Place, ...args: string[]): string {
  const setting = file === DEFAULT_FILE ? "" : `KEYTURN_CONFIG=${quoted(file)} `;
  return setting + shellLine("keyturn", ...args);
}
