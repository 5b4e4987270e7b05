import { isAlias, isMap } from "yaml";
import type { ParsedNode, YAMLMap } from "yaml";
import { InputError } from "../config/errors";
import { valueAt } from "../config/paths";
import { sumOf } from "../config/rotations";
import { YamlFile } from "../config/yaml-file";
import { appendEntries, applySplices, replaceNode } from "./splices";
import type { Splice } from "./splices";

export interface VersionChange {
  /** The paths of the numbers that add up to the version, as `numbersOf` gives them. */
  readonly numbers: string[][];
  readonly to: number;
}

/** The deepest node that the text has of a path, and the keys that are missing below it. */
interface Site {
  readonly node: ParsedNode;
  readonly missing: string[];
}

/** Where a number can be written so that it holds for this path alone, and hides no other. */
function siteOf(file: YamlFile, node: ParsedNode | null, path: string[]): Site | undefined {
  if (!node || isAlias(node) || file.isRepeated(node)) return undefined;
  const [key, ...rest] = path;
  if (key === undefined) return { node, missing: [] };
  if (!isMap(node)) return undefined;
  const own = file.ownEntry(node, key);
  if (own) return siteOf(file, own.value, rest);
  // A new number beside << would hide one that the merged definition gains later.
  const hides = rest.length === 0 ? file.merges(node) : file.mergedEntry(node, key);
  return hides ? undefined : { node, missing: path };
}

type Tree = Map<string, Tree | number>;

function plant(tree: Tree, [key = "", ...rest]: string[], value: number): Tree {
  const branch = (tree.get(key) as Tree | undefined) ?? new Map<string, Tree | number>();
  return tree.set(key, rest.length === 0 ? value : plant(branch, rest, value));
}

function entriesIn(tree: Tree): [string, unknown][] {
  return [...tree].map(([key, value]) => [
    key,
    typeof value === "number" ? value : Object.fromEntries(entriesIn(value)),
  ]);
}

/** Raises versions by writing numbers, and never anything else: no definition is copied. */
export function withVersions(file: YamlFile, changes: VersionChange[]): YamlFile {
  const splices: Splice[] = [];
  const additions = new Map<ParsedNode, Tree>();
  for (const { numbers, to } of changes) {
    const step = to - sumOf(file.data, numbers);
    if (step <= 0) continue;
    const sites = numbers.map((path) => siteOf(file, file.root, path));
    const index = sites.findIndex(Boolean);
    const [site, path = []] = [sites[index], numbers[index]];
    if (!site) {
      const key = numbers.at(-1) ?? [];
      throw new InputError(
        `${file.source}:${file.lineOf(key)}: ${key.join(".")} is shared through an anchor; write it out, so that it can be raised alone`,
      );
    }
    const value = Number(valueAt(file.data, path) ?? (index === 0 ? 1 : 0)) + step;
    if (site.missing.length === 0) splices.push(replaceNode(site.node, String(value)));
    else
      additions.set(
        site.node,
        plant(additions.get(site.node) ?? (new Map() as Tree), site.missing, value),
      );
  }
  // Where two maps end at the same place, the inner one's new keys must come first.
  const appended = [...additions]
    .sort(([a], [b]) => b.range[0] - a.range[0])
    .map(([map, tree]) => appendEntries(file.text, map as YAMLMap.Parsed, entriesIn(tree)));
  if (splices.length + appended.length === 0) return file;
  return new YamlFile(applySplices(file.text, [...splices, ...appended]), file.source);
}
