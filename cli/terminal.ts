import { createInterface } from "node:readline";

/** Results go to standard output; questions and progress to standard error, so `--json` stays clean. */

/** Names from a cluster or Vault are other people's text, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

export function note(line: string): void {
  console.error(printable(line));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printTable(rows: string[][]): void {
  const widths = rows[0]?.map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  console.log(printable(lines.join("\n")));
}

/** Throws unless the user agrees. No answer, as in a script without `--yes`, is a no. */
export async function confirm(
  question: string,
  yes?: boolean,
  signal?: AbortSignal,
): Promise<void> {
  if (yes) return;
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, signal });
  const { value } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  if (!/^\s*y(es)?\s*$/i.test(value ?? ""))
    throw new Error("Nothing was changed. Answer y, or pass --yes.");
}
