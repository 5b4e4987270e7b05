import { createHash } from "node:crypto";

/** Ten hexadecimal digits that stand for the text. */
export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}
