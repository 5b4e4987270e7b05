import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { jsonencode, yamlencode } from "./encoders";
import { asNumber, asObject, asText, asTexts, doubt, fail, UNKNOWN } from "./values";

/** A time as Terraform writes it. */
export function timestampOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+/, "");
}

function asTime(value: unknown): number {
  const time = Date.parse(matching(value, /^\d{4}-/));
  return !Number.isNaN(time) && timestampOf(time) === value ? time : doubt();
}

function matching(value: unknown, pattern: RegExp): string {
  const text = asText(value);
  return pattern.test(text) ? text : doubt();
}

/** Any error but Terraform's own is a doubt: it may have been this process that could not do it. */
function orDoubt<T>(work: () => T): T {
  try {
    return work();
  } catch {
    return doubt();
  }
}

function fileexists(value: unknown): boolean {
  const path = asText(value);
  // A relative path starts in Terraform's folder.
  if (!isAbsolute(path)) doubt();
  const found = orDoubt(() => statSync(path, { throwIfNoEntry: false }));
  return found !== undefined && (found.isFile() || doubt());
}

function file(path: unknown): string {
  if (path === "" || !fileexists(path)) fail();
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return orDoubt(() => decoder.decode(readFileSync(asText(path))));
}

function substr(text: unknown, offset: unknown, length: unknown): string {
  const [start, count] = [asNumber(offset), asNumber(length)];
  // Terraform counts what a reader sees as one character, which only for plain text is the same.
  return start < 0 || count < 0 ? doubt() : matching(text, /^[ -~]*$/).slice(start, start + count);
}

function setsubtract(all: unknown, some: unknown): Set<string> {
  const excluded = new Set(asTexts(some));
  return new Set(asTexts(all).filter((each) => !excluded.has(each)));
}

/** The functions that access stacks call. Each takes exactly its declared arguments. */
export const FUNCTIONS = new Map<string, (...args: unknown[]) => unknown>(
  Object.entries({
    base64encode: (text) => Buffer.from(asText(text)).toString("base64"),
    contains: (list, item) => asTexts(list).includes(typeof item === "string" ? item : doubt()),
    file,
    fileexists,
    jsondecode: (text) => orDoubt((): unknown => JSON.parse(asText(text))),
    jsonencode,
    length: (value) =>
      value instanceof Set
        ? value.size
        : (Array.isArray(value) ? value : Object.keys(asObject(value))).length,
    merge: (first, second) => ({ ...asObject(first), ...asObject(second ?? {}) }),
    nonsensitive: (value) => value,
    parseint: (text, base) =>
      typeof text === "string" && base === 16
        ? parseInt(matching(text, /^[\da-f]{1,13}$/), 16)
        : doubt(),
    setsubtract,
    sha256: (text) => createHash("sha256").update(asText(text)).digest("hex"),
    startswith: (text, prefix) => asText(text).startsWith(asText(prefix)),
    substr,
    timeadd: (time, span) =>
      timestampOf(asTime(time) + 1000 * parseInt(matching(span, /^\d{1,9}s$/))),
    timecmp: (first, second) => Math.sign(asTime(first) - asTime(second)),
    timestamp: () => UNKNOWN,
    trimprefix: (text, prefix) =>
      asText(text).slice(asText(text).startsWith(asText(prefix)) ? asText(prefix).length : 0),
    uuid: () => UNKNOWN,
    yamlencode,
  } satisfies Record<string, (...args: unknown[]) => unknown>),
);
