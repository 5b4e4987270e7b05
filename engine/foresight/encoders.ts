import { asText, doubt, isObject, isPrimitive } from "./values";
import type { Attributes } from "./values";

const YAML_WIDTH = 80;
const YAML_ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((each, at) => [each, '0abtnvfre"\\NLP'[at]]),
);
/** Quotes, backslashes, and all that Terraform's YAML library does not count as printable. */
const YAML_SPECIAL = /[^ !#-[\]-~\xa0-\u2027\u202a-\ud7ff\ue000-\ufffd]/gu;

/** In the order of their UTF-8 bytes, which differs from JavaScript's only for surrogates. */
function keysOf(object: Attributes): string[] {
  const keys = Object.keys(object);
  if (!keys.some((key) => /[\ud800-\udfff]/.test(key))) return keys.sort();
  return keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

function hex(character: string, digits: number): string {
  return (character.codePointAt(0) ?? 0).toString(16).padStart(digits, "0");
}

function json(value: unknown): string {
  if (value === null || typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(json).join(",")}]`;
  if (!isObject(value)) return asText(value);
  const pairs = keysOf(value).map((key) => `${json(key)}:${json(value[key])}`);
  return `{${pairs.join(",")}}`;
}

/** Terraform's `jsonencode`, byte for byte. */
export function jsonencode(value: unknown): string {
  return json(value).replace(/[<>&\u2028\u2029]/g, (each) => `\\u${hex(each, 4)}`);
}

function yamlEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [mark, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${YAML_ESCAPES.get(character) ?? mark + hex(character, digits).toUpperCase()}`;
}

function quoted(text: string): string {
  // The library has other styles for these, which no kubeconfig needs.
  if (text.includes("\n") || text.includes("\ufeff")) doubt();
  return `"${text.replace(YAML_SPECIAL, yamlEscape)}"`;
}

/** Past the line's width, quoted text goes on in a new line at its next space. */
function folded(text: string, column: number, indent: number): string {
  if (!text.includes(" ")) return text;
  let lineStart = -column;
  return text.replace(/ +/g, (spaces, at: number) => {
    if (at - lineStart <= YAML_WIDTH || at === 1 || at === text.length - 2) return spaces;
    const lead = " ".repeat(indent) + (spaces.length > 1 ? "\\" : "");
    lineStart = at + 1 - lead.length;
    return `\n${lead}${spaces.slice(1)}`;
  });
}

function isFilled(value: unknown): value is Attributes | unknown[] {
  return (Array.isArray(value) || isObject(value)) && Object.keys(value).length > 0;
}

/** A value that stays on the line of its key or its dash. */
function inline(value: unknown, column: number, indent: number): string {
  if (typeof value === "string") return folded(quoted(value), column, indent);
  return isPrimitive(value) ? asText(value) : json(value);
}

/** A collection's lines. The caller indents the first. */
function block(value: Attributes | unknown[], indent: number): string {
  const [newLine, deeper] = [`\n${" ".repeat(indent)}`, indent + 2];
  if (Array.isArray(value)) {
    const items = value.map((item) =>
      isFilled(item) ? block(item, deeper) : inline(item, deeper, deeper),
    );
    return `- ${items.join(`${newLine}- `)}`;
  }
  const pairs = keysOf(value).map((key) => {
    if (/[\r\x85\u2028\u2029]/.test(key) || Buffer.byteLength(key) > 128) doubt();
    const [label, item] = [`${quoted(key)}:`, value[key]];
    if (!isFilled(item)) return `${label} ${inline(item, indent + label.length + 1, deeper)}`;
    return (
      label + newLine + (Array.isArray(item) ? block(item, indent) : `  ${block(item, deeper)}`)
    );
  });
  return pairs.join(newLine);
}

/** Terraform's `yamlencode`, byte for byte, for collections whose texts have one line each. */
export function yamlencode(value: unknown): string {
  return isFilled(value) ? `${block(value, 0)}\n` : doubt();
}
