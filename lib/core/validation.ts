import type { Construct } from "constructs";
import { distance } from "fastest-levenshtein";
import type { z } from "zod";
import type { SameKeys } from "./same-keys";

export type KeyPath = readonly PropertyKey[];

/** One mistake in a construct's props or in the file. */
export interface Problem {
  readonly path: KeyPath;
  readonly message: string;
}

export type Report = (path: KeyPath, message: string) => void;

/** Reports paths below `path`. */
export function under(path: KeyPath, report: Report): Report {
  return (keys, message) => report([...path, ...keys], message);
}

export type Validated<T> = { value: T; problems?: undefined } | { problems: Problem[] };

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  array: "a list like [a, b]",
  object: "a set of keys and values",
  record: "a set of keys and values",
};

/** Checks a value against a schema, and finds all of its problems. */
export function validate<T>(schema: z.ZodType<T>, input: unknown): Validated<T> {
  const result = schema.safeParse(input, { error: explain });
  if (result.success) return { value: result.data };
  return { problems: result.error.issues.flatMap(problemsOf) };
}

/** A construct's props with their defaults, or an error that lists every problem. */
export function parseProps<T, P>(
  construct: Construct,
  schema: z.ZodType<T>,
  props: P & SameKeys<P, T>,
): T {
  const result = validate(schema, props);
  if (!result.problems) return result.value;
  throw propsError(construct, result.problems);
}

export function propsError(construct: Construct, problems: Problem[]): Error {
  const lines = problems.map((problem) => `\n  ${describeProblem(problem)}`);
  return new Error(`${construct.node.path} has invalid props:${lines.join("")}`);
}

export function describeProblem({ path, message }: Problem): string {
  const keys = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return path.length === 0 ? message : `${keys.join("").replace(/^\./, "")}: ${message}`;
}

/** A value as a message shows it: scalars only, so that no block of settings is echoed. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object" && value !== null) return "a set of keys";
  const text = JSON.stringify(value) ?? String(value);
  return text.length > 300 ? `${text.slice(0, 300)}…` : text;
}

/** The remedy for an unknown name: its nearest match, or else what there is to choose from. */
export function suggest(typed: string, known: readonly string[]): string {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
  const editsTo = (name: string): number => {
    const edits = distance(plain(typed), plain(name));
    // A whole word of a name, such as "role" of "clusterRole", is nearer than two slips.
    return typed.length > 3 && plain(name).includes(plain(typed)) ? Math.min(edits, 1.5) : edits;
  };
  const [nearest] = known
    .map((name) => ({ name, edits: editsTo(name) }))
    .sort((a, b) => a.edits - b.edits);
  if (!nearest) return "there are none";
  const close = nearest.edits <= Math.max(2, typed.length / 3);
  return close || known.length > 25
    ? `did you mean "${nearest.name}"?`
    : `use one of ${known.join(", ")}`;
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type": {
      const kind = KINDS[issue.expected] ?? issue.expected;
      if (issue.input === undefined) return `is missing; give it ${kind}`;
      if (issue.input === null) return `is empty; give it ${kind}, or delete the key`;
      return `is ${show(issue.input)}; give it ${kind}`;
    }
    case "invalid_value":
      return `${issue.input === undefined ? "is missing" : `${show(issue.input)} is not allowed`}; ${suggest(String(issue.input ?? ""), issue.values.map(String))}`;
    case "too_small":
      return "is empty; give it a value, or delete the key";
    case "unrecognized_keys": {
      // One line for each key; problemsOf takes them apart.
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => `is not a known key; ${suggest(key, known)}`).join("\n");
    }
    default:
      return undefined;
  }
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code !== "unrecognized_keys") return [{ path: issue.path, message: issue.message }];
  const messages = issue.message.split("\n");
  return issue.keys.map((key, index) => ({
    path: [...issue.path, key],
    message: messages[index] ?? "",
  }));
}
