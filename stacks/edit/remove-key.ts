import { isDeepStrictEqual } from "node:util";
import { isMap } from "yaml";
import type { ParsedNode } from "yaml";
import { InputError } from "../config/errors";
import { valueAt } from "../config/paths";
import { YamlFile } from "../config/yaml-file";
import type { Entry } from "../config/yaml-file";
import { applySplices, deleteEntry } from "./splices";

function dataWithout(data: unknown, path: readonly string[]): unknown {
  const copy: unknown = JSON.parse(JSON.stringify(data));
  Reflect.deleteProperty(valueAt(copy, path.slice(0, -1)) as object, path.at(-1) ?? "");
  return copy;
}

export function hasKey(file: YamlFile, path: readonly string[]): boolean {
  return valueAt(file.data, path) !== undefined;
}

/** Takes a key out, or refuses if the rest of the file would change its meaning. */
export function without(file: YamlFile, path: readonly string[]): YamlFile {
  if (!hasKey(file, path)) return file;
  let [map, owner, entry]: [ParsedNode | null, Entry?, Entry?] = [file.root];
  for (const key of path) {
    if (entry) [map, owner] = [entry.value, entry];
    entry = isMap(map) ? file.ownEntry(map, key) : undefined;
    if (!entry) break;
  }
  try {
    const splices = entry && isMap(map) ? deleteEntry(file.text, map, entry, owner) : [];
    const edited = new YamlFile(applySplices(file.text, splices), file.source);
    if (isDeepStrictEqual(edited.data, dataWithout(file.data, path))) return edited;
  } catch {
    // An alias has lost its anchor, which is told below.
  }
  throw new InputError(
    `${file.source}:${file.lineOf(path)}: ${path.join(".")} shares an anchor with other entries; delete it by hand, and run this again`,
  );
}
