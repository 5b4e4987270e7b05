import { parse, relative, resolve } from "node:path";
import { isPlainObject } from "../../lib/core/expression";
import { validate } from "../../lib/core/validation";
import type { Problem, Validated } from "../../lib/core/validation";
import { ConfigError } from "./errors";
import { expansionOf } from "./expansion";
import { LIMITS } from "./limits";
import type { Folder } from "./paths";
import { addRotations, maskedRotations } from "./rotations";
import { configSchema } from "./schema";
import type { Settings } from "./schema";
import { readText, YamlFile } from "./yaml-file";

export const DEFAULT_FILE = "keyturn.yaml";
/** Top-level keys with this prefix are not read: a place for anchors. */
export const SCRATCH_PREFIX = "x-";

/** Where a configuration keeps its files. */
export interface Place {
  /** What paths are relative to; it also holds local state and the output. */
  readonly dir: string;
  /** Sets this configuration's output and state apart from others'. `keyturn.yaml` has none. */
  readonly id?: string;
  /** The file's path as it was typed, and the folder that it was typed in. A plain object has neither. */
  readonly file?: string;
  readonly cwd?: string;
}

export type FilePlace = Place & { readonly file: string; readonly cwd: string };

/** A checked configuration in its place. */
export interface Project extends Place {
  readonly settings: Settings;
}

export function placeOf(file: string, cwd: string): FilePlace {
  const { dir, name } = parse(resolve(cwd, file));
  return { dir, id: name === parse(DEFAULT_FILE).name ? undefined : name, file, cwd };
}

/** The file that a program's user means. */
export function ambientPlace(): FilePlace {
  return placeOf(process.env.KEYTURN_CONFIG || DEFAULT_FILE, process.cwd());
}

export function pathOf({ file, cwd }: FilePlace): string {
  return resolve(cwd, file);
}

/** Reads a file, or throws a `ConfigError` that lists every mistake in it. */
export function loadProject(place: FilePlace): Project {
  return projectFromYaml(openYaml(place), place);
}

export function openYaml(place: FilePlace): YamlFile {
  const source = shownPath(pathOf(place));
  return new YamlFile(readText(pathOf(place), source), source);
}

export function projectFromYaml(file: YamlFile, place: Place): Project {
  return { ...place, settings: settingsFromYaml(file, place.dir) };
}

export function settingsFromYaml(file: YamlFile, dir: Folder): Settings {
  const result = checkSettings(file.data, dir);
  const problems = result.problems ?? maskedRotations(file, result.value);
  if (result.problems || problems.length + file.problems.length > 0) {
    const located = problems.map((problem) => ({ ...problem, line: file.lineOf(problem.path) }));
    throw new ConfigError(file.source, [...file.problems, ...located]);
  }
  return result.value;
}

export function shownPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near || ".";
}

export function checkSettings(data: unknown, dir: Folder): Validated<Settings> {
  if (!isPlainObject(data)) {
    return { problems: [{ path: [], message: 'has no settings; start it with "name: <yours>"' }] };
  }
  const problems = overLimits(data);
  if (problems.length > 0) return { problems };
  const entries = Object.entries(data).filter(([key]) => !key.startsWith(SCRATCH_PREFIX));
  const result = validate(configSchema(dir), Object.fromEntries(entries));
  return result.problems ? result : addRotations(result.value);
}

function overLimits(data: Record<string, unknown>): Problem[] {
  const valuesOf = (map: unknown): unknown[] => (isPlainObject(map) ? Object.values(map) : []);
  const clusters = valuesOf(data.clusters) as ({ access?: { users?: unknown } } | null)[];
  const counts = {
    clusters: clusters.length,
    users: clusters.flatMap((cluster) => valuesOf(cluster?.access?.users)).length,
  };
  const problems = (["clusters", "users"] as const)
    .filter((what) => counts[what] > LIMITS[what])
    .map((what) => ({
      path: ["clusters"],
      message: `has ${counts[what]} ${what}, and the limit is ${LIMITS[what]}; split the file`,
    }));
  return problems.length > 0 ? problems : overExpanded(data);
}

function overExpanded(data: Record<string, unknown>): Problem[] {
  const shares = expansionOf(data);
  const total = Math.round(shares.reduce((sum, { count }) => sum + count, 0));
  if (total <= LIMITS.resources) return [];
  const most = shares.reduce((a, b) => (b.count > a.count ? b : a));
  const message = `takes the file to about ${total} Terraform resources, and the limit is ${LIMITS.resources}. Most come from ${most.cause}; ${most.remedy ?? "split the file"}`;
  return [{ path: [most.key], message }];
}
