import { parse, relative, resolve } from "node:path";
import { isPlainObject } from "../../lib/core/expression";
import { validate } from "../../lib/core/validation";
import type { Problem, Validated } from "../../lib/core/validation";
import { ConfigError } from "./errors";
import { LIMITS } from "./limits";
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
}

/** A checked configuration in its place. */
export interface Project extends Place {
  readonly settings: Settings;
}

export function placeOf(path: string): Place {
  const { dir, name } = parse(resolve(path));
  return { dir, id: name === parse(DEFAULT_FILE).name ? undefined : name };
}

export function configPath(): string {
  return resolve(process.env.KEYTURN_CONFIG || DEFAULT_FILE);
}

/** Reads a file, or throws a `ConfigError` that lists every mistake in it. */
export function loadProject(path: string = configPath()): Project {
  return projectFromYaml(openYaml(path), path);
}

export function openYaml(path: string): YamlFile {
  return new YamlFile(readText(path, shownPath(path)), shownPath(path));
}

export function projectFromYaml(file: YamlFile, path: string): Project {
  const place = placeOf(path);
  const result = checkSettings(file.data, place.dir);
  if (result.problems || file.problems.length > 0) {
    const located = (result.problems ?? []).map((problem) => ({
      ...problem,
      line: file.lineOf(problem.path),
    }));
    throw new ConfigError(shownPath(path), [...file.problems, ...located]);
  }
  return { ...place, settings: result.value };
}

export function shownPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near || ".";
}

export function checkSettings(data: unknown, dir: string): Validated<Settings> {
  if (!isPlainObject(data)) {
    return { problems: [{ path: [], message: 'has no settings; start it with "name: <yours>"' }] };
  }
  const problems = overLimits(data);
  if (problems.length > 0) return { problems };
  const entries = Object.entries(data).filter(([key]) => !key.startsWith(SCRATCH_PREFIX));
  return validate(configSchema(dir), Object.fromEntries(entries));
}

function overLimits(data: Record<string, unknown>): Problem[] {
  const valuesOf = (map: unknown): unknown[] => (isPlainObject(map) ? Object.values(map) : []);
  const clusters = valuesOf(data.clusters) as ({ access?: { users?: unknown } } | null)[];
  const counts = {
    clusters: clusters.length,
    users: clusters.flatMap((cluster) => valuesOf(cluster?.access?.users)).length,
  };
  return (["clusters", "users"] as const)
    .filter((what) => counts[what] > LIMITS[what])
    .map((what) => ({
      path: ["clusters"],
      message: `has ${counts[what]} ${what}, and the limit is ${LIMITS[what]}; split the file`,
    }));
}
