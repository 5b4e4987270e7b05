import { isDeepStrictEqual } from "node:util";
import { isAlias, isMap } from "yaml";
import type { ParsedNode } from "yaml";
import { isPlainObject } from "../../lib/core/expression";
import { InputError } from "../config/errors";
import { YamlFile } from "../config/yaml-file";
import type { Entry } from "../config/yaml-file";
import { appendEntries, applySplices, deleteEntry, inline, replaceNode } from "./splices";
import type { Splice } from "./splices";

export interface VersionChange {
  readonly path: readonly string[];
  readonly to: number;
}

type Data = Record<string, unknown>;

/** A copy of the data with values set, or taken out where `to` is missing. */
function changed(data: unknown, changes: { path: readonly string[]; to?: number }[]): unknown {
  const copy: unknown = JSON.parse(JSON.stringify(data));
  for (const { path, to } of changes) assign(copy, path, to);
  return copy;
}

function assign(data: unknown, path: readonly string[], value: unknown): void {
  const parent = path.slice(0, -1).reduce((at, key) => at[key] as Data, data as Data);
  const key = path.at(-1) ?? "";
  if (value === undefined) Reflect.deleteProperty(parent, key);
  else parent[key] = value;
}

/** What turns `actual` into `wanted`, where they differ only in versions. A missing version is 1. */
function splicesFor(file: YamlFile, node: ParsedNode, actual: unknown, wanted: unknown): Splice[] {
  if (!isPlainObject(actual) || !isPlainObject(wanted)) return [replaceNode(node, inline(wanted))];
  const entries = Object.keys({ ...actual, ...wanted })
    .map((key): [string, unknown] => [key, key in wanted ? wanted[key] : 1])
    .filter(([key, value]) => !same(key in actual ? actual[key] : 1, value));
  if (entries.length === 0) return [];
  if (isAlias(node)) {
    const overrides = inline(Object.fromEntries(entries)).slice(1);
    return [replaceNode(node, `{ <<: *${node.source},${overrides}`)];
  }
  if (!isMap(node)) return [];
  const own = new Map(node.items.map((item) => [file.keyOf(item), item.value]));
  const added = entries.filter(([key]) => !own.get(key));
  const inner = entries.flatMap(([key, value]) => {
    const child = own.get(key);
    return child ? splicesFor(file, child, actual[key], value) : [];
  });
  return added.length > 0 ? [...inner, appendEntries(file.text, node, added)] : inner;
}

/** Equal, but for versions of 1 that are written out, and numbers that keep their quotes. */
function same(a: unknown, b: unknown): boolean {
  if (!isPlainObject(a) || !isPlainObject(b)) return isDeepStrictEqual(a, b) || a === String(b);
  return Object.keys({ ...a, ...b }).every((key) =>
    same(key in a ? a[key] : 1, key in b ? b[key] : 1),
  );
}

/**
 * Sets versions. An edit inside an anchor also reaches its aliases, so further rounds give those their
 * old versions back, until the text means exactly what was asked for.
 */
export function withVersions(file: YamlFile, changes: VersionChange[]): YamlFile {
  const wanted = changed(file.data, changes);
  let edited = file;
  for (let round = 0; round < 8 && edited.root; round++) {
    if (same(edited.data, wanted)) return edited;
    const splices = splicesFor(edited, edited.root, edited.data, wanted);
    edited = new YamlFile(applySplices(edited.text, splices), file.source);
  }
  throw new InputError(
    `${file.source} has anchors that keyturn cannot edit; raise the version by hand`,
  );
}

export function hasKey(file: YamlFile, path: readonly string[]): boolean {
  return path.reduce((at, key) => (at as Data | undefined)?.[key], file.data) !== undefined;
}

/** Takes a key out, or refuses if the rest of the file would change its meaning. */
export function without(file: YamlFile, path: readonly string[]): YamlFile {
  if (!hasKey(file, path)) return file;
  let [map, owner, entry]: [ParsedNode | null, Entry?, Entry?] = [file.root];
  for (const key of path) {
    if (entry) [map, owner] = [entry.value, entry];
    entry = isMap(map) ? map.items.find((item) => file.keyOf(item) === key) : undefined;
    if (!entry) break;
  }
  try {
    const splices = entry && isMap(map) ? deleteEntry(file.text, map, entry, owner) : [];
    const edited = new YamlFile(applySplices(file.text, splices), file.source);
    if (isDeepStrictEqual(edited.data, changed(file.data, [{ path }]))) return edited;
  } catch {
    // An alias has lost its anchor, which is told below.
  }
  throw new InputError(
    `${file.source}:${file.lineOf(path)}: ${path.join(".")} shares an anchor with other entries; delete it by hand, and run this again`,
  );
}
