import { readFileSync, statSync } from "node:fs";
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type { Alias, Pair, ParsedNode, Scalar, YAMLMap } from "yaml";
import { isToken } from "../../lib/core/expression";
import type { KeyPath } from "../../lib/core/validation";
import { ConfigError, messageOf } from "./errors";
import type { LocatedProblem } from "./errors";
import { LIMITS } from "./limits";
import { pastingProblems, syntaxProblems } from "./syntax";

export type Entry = Pair<ParsedNode, ParsedNode | null>;

const MERGE_KEY = "<<";

function refuseFile(source: string, message: string): never {
  throw new ConfigError(source, [{ path: [], message }]);
}

/** Takes the bytes as a function, so that too many are never read. */
export function textOf(source: string, size: number, read: () => Buffer): string {
  if (size > LIMITS.fileBytes) {
    refuseFile(
      source,
      `is larger than ${LIMITS.fileBytes / 2 ** 20} MiB; split it into several files`,
    );
  }
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(read());
  } catch (error) {
    refuseFile(source, `cannot be read as UTF-8 text (${messageOf(error)}); save it as UTF-8`);
  }
}

export function readText(path: string, source: string = path): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) refuseFile(source, "there is no such file");
  if (!stats.isFile()) refuseFile(source, "is a folder or a device; give the path of a file");
  return textOf(source, stats.size, () => readFileSync(path));
}

/** A YAML or JSON text as plain data, with the way back from a key to its place in the text. */
export class YamlFile {
  readonly root: ParsedNode | null;
  readonly data: unknown;
  /** Mistakes that leave the rest readable, such as a repeated key. */
  readonly problems: LocatedProblem[] = [];

  private readonly lines = new LineCounter();
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly aliasTargets = new Map<Alias, ParsedNode>();
  private readonly repeatedNodes = new Set<ParsedNode>();
  private values = 0;

  constructor(
    readonly text: string,
    readonly source: string,
  ) {
    const early = [...pastingProblems(text), ...tooManyEntries(text)];
    if (early.length > 0) throw new ConfigError(source, early);
    // The library's own duplicate check and alias lookup take quadratic time.
    const options = { lineCounter: this.lines, uniqueKeys: false, prettyErrors: false };
    const document = parseDocument(text, options);
    const faults = [...document.errors, ...document.warnings];
    if (faults.length > 0)
      throw new ConfigError(
        source,
        syntaxProblems(faults, (offset) => this.lineAt(offset)),
      );
    this.root = document.contents;
    this.data = this.toData(this.root, [], false);
  }

  /** The line of the key, or of its nearest parent that the text has. */
  lineOf(path: KeyPath): number {
    let node = this.root;
    let offset = node?.range[0] ?? 0;
    for (const key of path) {
      const parent = this.follow(node);
      const entry = isMap(parent) ? this.entry(parent, String(key)) : undefined;
      const item = isSeq(parent) ? parent.items[Number(key)] : undefined;
      const place = entry?.key ?? item;
      if (!place) break;
      offset = place.range[0];
      node = entry ? entry.value : place;
    }
    return this.lineAt(offset);
  }

  /** A map's entry for a key: its own, or else one that it merges in. */
  entry(map: YAMLMap.Parsed, key: string): Entry | undefined {
    const own = this.ownEntry(map, key);
    return own || key === MERGE_KEY ? own : this.mergedEntry(map, key);
  }

  ownEntry(map: YAMLMap.Parsed, key: string): Entry | undefined {
    return map.items.find((item) => this.keyOf(item) === key);
  }

  /** Whether an alias repeats the node somewhere. */
  isRepeated(node: ParsedNode): boolean {
    return this.repeatedNodes.has(node);
  }

  /** Whether a map takes keys from others, with `<<`. */
  merges(map: YAMLMap.Parsed): boolean {
    return this.entry(map, MERGE_KEY) !== undefined;
  }

  /** The entry that a map would merge in for a key, whether or not it has one of its own. */
  mergedEntry(map: YAMLMap.Parsed, key: string): Entry | undefined {
    const merge = this.follow(this.entry(map, MERGE_KEY)?.value ?? null);
    return (isSeq(merge) ? merge.items : [merge])
      .map((merged) => this.follow(merged))
      .map((merged) => (isMap(merged) ? this.entry(merged, key) : undefined))
      .find(Boolean);
  }

  follow(node: ParsedNode | null): ParsedNode | null {
    return isAlias(node) ? (this.aliasTargets.get(node) ?? null) : node;
  }

  keyOf({ key }: Entry): string {
    const node = this.follow(key);
    return isScalar(node) ? node.source : String(node);
  }

  private lineAt(offset: number): number {
    return Math.max(1, this.lines.linePos(offset).line);
  }

  private problemAt(node: ParsedNode, path: KeyPath, message: string): LocatedProblem {
    return { line: this.lineAt(node.range[0]), path, message };
  }

  private toData(node: ParsedNode | null, path: KeyPath, repeated: boolean): unknown {
    if (!node) return null;
    const refuse = (message: string, at: KeyPath = []): never => {
      throw new ConfigError(this.source, [this.problemAt(node, at, message)]);
    };
    if (++this.values > LIMITS.values) {
      refuse(`holds more than ${LIMITS.values} values once aliases are expanded; split the file`);
    }
    if (path.length > LIMITS.depth) {
      refuse(`is nested more than ${LIMITS.depth} deep; check for an alias inside its own anchor`);
    }
    if (isAlias(node)) {
      const target = this.aliasTargets.get(node) ?? this.anchors.get(node.source);
      if (!target) {
        const remedy = `put &${node.source} above it, or quote text that starts with *`;
        return refuse(`*${node.source} is read as an alias, and has no anchor; ${remedy}`, path);
      }
      this.aliasTargets.set(node, target);
      this.repeatedNodes.add(target);
      return this.toData(target, path, true);
    }
    if (node.anchor && !repeated) this.anchors.set(node.anchor, node);
    if (isSeq(node)) return node.items.map((item, i) => this.toData(item, [...path, i], repeated));
    if (isMap(node)) return this.toObject(node, path, repeated);
    if (isToken(node.source)) refuse('holds "{TfToken[", which cdktf reserves; remove it', path);
    if (node.type === "PLAIN" && /^[“”‘’„].*[“”‘’]$/.test(node.source) && !repeated) {
      this.problems.push(this.problemAt(node, path, `has curly quotes; retype them as " or '`));
    }
    return scalarData(node);
  }

  private toObject(map: YAMLMap.Parsed, path: KeyPath, repeated: boolean): object {
    const entries = new Map<string, unknown>();
    for (const item of map.items) {
      this.toData(item.key, path, repeated);
      const key = this.keyOf(item);
      const keyPath = [...path, key];
      const report = (message: string): void => {
        if (!repeated) this.problems.push(this.problemAt(item.key, keyPath, message));
      };
      if (entries.has(key)) report("is given twice; keep one, or rename the other");
      if (key === "__proto__") report("is a reserved name; rename it");
      const value = this.toData(item.value, keyPath, repeated);
      if (key === MERGE_KEY && ![value].flat().every((each) => each instanceof Object)) {
        report("merges something that has no keys; give it an alias of a set of keys");
      }
      entries.set(key, value);
    }
    const merged = [entries.get(MERGE_KEY)].flat().filter((each) => each instanceof Object);
    entries.delete(MERGE_KEY);
    return Object.assign({}, ...merged.toReversed(), Object.fromEntries(entries)) as object;
  }
}

/** Counted in the text, since parsing so many would itself take seconds. */
function tooManyEntries(text: string): LocatedProblem[] {
  const message = `has more than ${LIMITS.entries} lines and list items; split it into several files`;
  return text.split(/[\n,[]/, LIMITS.entries + 1).length > LIMITS.entries
    ? [{ path: [], message }]
    : [];
}

/** A number that would be written back differently (`012`, `1e3`, `1.30`) stays as it was typed. */
function scalarData({ value, source }: Scalar.Parsed): unknown {
  return typeof value === "number" && String(value) !== source ? source : value;
}
