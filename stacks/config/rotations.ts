import { isMap } from "yaml";
import { suggest } from "../../lib/core/validation";
import type { Problem, Validated } from "../../lib/core/validation";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import { entriesOf, sectionOf, stacksOf } from "../catalog";
import type { FileEntry, StackRef } from "../catalog";
import { valueAt } from "./paths";
import type { Settings } from "./schema";
import type { YamlFile } from "./yaml-file";

/**
 * A definition that YAML shares has one version for all its uses, so `rotations` counts for each use.
 * A thing's version is the sum of all its numbers: raising any of them rotates it.
 */

const ROTATIONS = "rotations";

/** The paths of every number that counts towards a version, the entry's own first. */
export function numbersOf(ref: StackRef, { name, path }: FileEntry, key: string): string[][] {
  const section = sectionOf(ref);
  const nearby = ref.kind === "access" ? [[...section, ROTATIONS, name]] : [];
  return [[...section, ...path, key], ...nearby, [ROTATIONS, ref.name, name, key]];
}

export function sumOf(data: unknown, paths: string[][]): number {
  const numbers = paths.map((path, index) => valueAt(data, path) ?? (index === 0 ? 1 : 0));
  return numbers.reduce<number>((sum, each) => sum + Number(each), 0);
}

/** The key under which the file counts a whole stack's rotations. */
export function rotationsOf(stack: string): string[] {
  return [ROTATIONS, stack];
}

/**
 * The settings with each version raised by its rotations. A name that has left the file may stay in
 * `rotations`, so that taking someone out of a shared definition is one edit.
 */
export function addRotations(settings: Settings): Validated<Settings> {
  const refs = stacksOf(settings);
  const stacks = refs.map(({ name }) => name);
  // After a rename, dropping the count would take versions back.
  const problems: Problem[] = Object.keys(settings.rotations ?? {})
    .filter((stack) => !stacks.includes(stack))
    .map((stack) => ({
      path: rotationsOf(stack),
      message: `is not a stack, so rename or delete it; ${suggest(stack, stacks)}`,
    }));
  const counted = refs.filter((ref) =>
    [rotationsOf(ref.name), [...sectionOf(ref), ROTATIONS]].some((path) => valueAt(settings, path)),
  );
  for (const ref of counted) {
    for (const entry of entriesOf(settings, ref)) {
      const keys: string[] = entry.kinds.map((kind) => VERSION_KEYS[kind]);
      const own = valueAt(settings, [...sectionOf(ref), ...entry.path]) as Record<string, number>;
      for (const key of keys) own[key] = sumOf(settings, numbersOf(ref, entry, key));
      const path = [...rotationsOf(ref.name), entry.name];
      for (const key of Object.keys(valueAt(settings, path) ?? {})) {
        if (keys.includes(key)) continue;
        const message = `is not a version of ${entry.name}; ${suggest(key, keys)}`;
        problems.push({ path: [...path, key], message });
      }
    }
  }
  return problems.length > 0 ? { problems } : { value: settings };
}

/** YAML lets a map's own key hide one that it merges in, and raising the hidden number would do nothing. */
export function maskedRotations(file: YamlFile, settings: Settings): Problem[] {
  const message =
    "hides the rotations that << brings in; add those to these, and delete them there";
  const sections = stacksOf(settings)
    .filter(({ kind }) => kind === "access")
    .map(sectionOf);
  return [[], ...sections].flatMap((path) => {
    if (!valueAt(file.data, [...path, ROTATIONS])) return [];
    const map = path.reduce(
      (node, key) => (isMap(node) ? file.follow(file.entry(node, key)?.value ?? null) : null),
      file.root,
    );
    const masks = isMap(map) && file.ownEntry(map, ROTATIONS) && file.mergedEntry(map, ROTATIONS);
    return masks ? { path: [...path, ROTATIONS], message } : [];
  });
}
