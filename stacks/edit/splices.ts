import { isCollection, isMap, isPair, isScalar, stringify } from "yaml";
import type { ParsedNode, YAMLMap } from "yaml";
import { isPlainObject } from "../../lib/core/expression";
import type { Entry } from "../config/yaml-file";

/** Edits of a YAML text that touch nothing around them: comments, order, layout and line ends stay. */

export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export function applySplices(text: string, splices: Splice[]): string {
  let done = 0;
  const pieces = splices
    .toSorted((a, b) => a.start - b.start)
    .map((splice) => {
      const piece = text.slice(done, splice.start) + splice.text;
      done = splice.end;
      return piece;
    });
  return pieces.join("") + text.slice(done);
}

function inline(value: unknown, json: boolean): string {
  if (json) return JSON.stringify(value);
  return stringify(value, { collectionStyle: "flow", lineWidth: 0 }).trim().replace(/\n\s*/g, " ");
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset - 1) + 1, text.startsWith("\ufeff") ? 1 : 0);
}

function lineEnd(text: string, offset: number): number {
  const next = /\r?\n|$/g;
  next.lastIndex = offset;
  return next.exec(text)?.index ?? text.length;
}

/** Where an entry's own text ends, before any comment or blank line that the parser counts with it. */
function endOf(text: string, item: Entry | ParsedNode): number {
  const node = isPair(item) ? (item.value ?? item.key) : item;
  const last = isCollection(node) && !node.flow ? node.items.at(-1) : undefined;
  if (last) return endOf(text, last as Entry | ParsedNode);
  return node.range[0] + text.slice(node.range[0], node.range[1]).trimEnd().length;
}

export function replaceNode(node: ParsedNode, replacement: string): Splice {
  const quote = isScalar(node) && { QUOTE_DOUBLE: '"', QUOTE_SINGLE: "'" }[String(node.type)];
  return {
    start: node.range[0],
    end: node.range[1],
    text: [quote, replacement, quote].filter(Boolean).join(""),
  };
}

/** Adds entries at the end of a map, in its own style. */
export function appendEntries(
  text: string,
  map: YAMLMap.Parsed,
  entries: [string, unknown][],
): Splice {
  const last = map.items.at(-1);
  const json = last ? text[last.key.range[0]] === '"' : /^\s*\{\s*"/.test(text);
  const flat = ([key, value]: [string, unknown]): string =>
    `${inline(key, json)}: ${inline(value, json)}`;
  if (!last) return replaceNode(map, `{ ${entries.map(flat).join(", ")} }`);

  const before = text.slice(lineStart(text, last.key.range[0]), last.key.range[0]);
  const newLine = (text.includes("\r\n") ? "\r\n" : "\n") + before.replace(/\S/g, " ");
  const separator = map.flow ? `,${before.trim() === "" ? newLine : " "}` : newLine;
  // A map of maps gets a line for each, so that two branches can add to it without a conflict.
  const written = entries.map(([key, value]) => {
    const inner = !map.flow && isPlainObject(value) ? Object.entries(value) : [];
    if (!inner.some(([, each]) => isPlainObject(each))) return flat([key, value]);
    return [`${inline(key, json)}:`, ...inner.map(flat)].join(`${newLine}  `);
  });
  const at = map.flow ? endOf(text, last) : lineEnd(text, endOf(text, last));
  return { start: at, end: at, text: written.map((entry) => separator + entry).join("") };
}

/** Takes an entry out of a map. `owner` is the entry whose value the map is. */
export function deleteEntry(
  text: string,
  map: YAMLMap.Parsed,
  entry: Entry,
  owner?: Entry,
): Splice[] {
  const index = map.items.indexOf(entry);
  const [previous, next] = [map.items[index - 1], map.items[index + 1]];
  const [start, end] = [entry.key.range[0], endOf(text, entry)];
  if (map.flow) {
    if (next) return [{ start, end: next.key.range[0], text: "" }];
    return [previous ? { start: endOf(text, previous), end, text: "" } : replaceNode(map, "{}")];
  }
  const nextLine = text.indexOf("\n", end) + 1 || text.length;
  const lines = { start: lineStart(text, start), end: nextLine, text: "" };
  if (previous || next || !owner || !isMap(owner.value)) return [lines];
  const afterColon = text.indexOf(":", owner.key.range[1]) + 1;
  return [{ start: afterColon, end: afterColon, text: " {}" }, lines];
}
