import { z } from "zod";
import { durationSeconds } from "./duration";
import { isPlainObject, isToken } from "./expression";
import { show } from "./validation";
import type { Report } from "./validation";

/**
 * The pieces that every schema is made of. A schema serves a construct and the file alike, so these
 * let tokens through, and read a scalar by what the key means: `1234` as an id, `"3"` as a version.
 */

/** Says what is wrong with a value and how to mend it, or nothing when it is fine. */
export type Rule<T = string> = (value: T) => string | undefined;

const BOOLEAN_WORDS = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

function obeys<T>(rule: Rule<T>) {
  return (value: T, context: z.RefinementCtx<T>): void => {
    const fault = isToken(value) ? undefined : rule(value);
    if (fault) context.addIssue({ code: "custom", message: `${show(value)} ${fault}` });
  };
}

export function matching(pattern: RegExp, fault: string): Rule {
  return (value) => (pattern.test(value) ? undefined : fault);
}

const notEmpty = matching(/\S/, "is empty; give it a value, or delete the key");

/** Text that obeys a rule. */
export function text(rule: Rule = notEmpty): z.ZodType<string> {
  return z.preprocess(
    (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
    z.string().superRefine(obeys(rule)),
  );
}

/** Text that may be empty. */
export const anyText = text(() => undefined);

/** Refuses tokens too, for a value that decides which resources exist. */
export function knownAtSynth<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return schema.refine((value) => !isToken(value), "must be known at synth; give a plain value");
}

export function wholeNumber(min: number, max = 1_000_000_000): z.ZodType<number> {
  const inRange: Rule<number> = (value) =>
    Number.isInteger(value) && value >= min && value <= max
      ? undefined
      : `is out of range; use a whole number from ${min} to ${max}`;
  return z.preprocess(
    (value) => (typeof value === "string" && /^\s*\d+(\.0+)?\s*$/.test(value) ? +value : value),
    z.number().superRefine(obeys(inRange)),
  );
}

export const flag: z.ZodType<boolean> = z.preprocess(
  (value) =>
    typeof value === "string" ? (BOOLEAN_WORDS.get(value.toLowerCase()) ?? value) : value,
  z.boolean(),
);

export const version = wholeNumber(1).default(1);

/** A length of time such as `30d`, of at least `min`. */
export function duration(min: string, max = "36500d"): z.ZodType<string> {
  const fault: Rule = (value) => {
    const seconds = durationSeconds(value);
    if (Number.isNaN(seconds)) return "is not a length of time; write it like 45m, 12h or 30d";
    return seconds >= durationSeconds(min) && seconds <= durationSeconds(max)
      ? undefined
      : `is out of range; use ${min} to ${max}`;
  };
  return knownAtSynth(text(fault));
}

/** A list of at least one item. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(item).min(1);
}

/** Entries by name. A bad name does not hide the mistakes under it. */
export function named<T>(rule: Rule, entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return crossChecked(z.record(z.string(), entry), (entries, report) => {
    for (const name of Object.keys(entries)) {
      const fault = isToken(name) ? "must be known at synth; give a plain name" : rule(name);
      if (fault) report([name], `${show(name)} ${fault}`);
    }
  });
}

export const textMap = z.record(z.string(), anyText);

/** Adds a check across keys. It also runs beside other mistakes, so that all are told at once. */
export function crossChecked<S extends z.ZodType>(
  schema: S,
  check: (value: z.output<S>, report: Report) => void,
): S {
  return schema.superRefine(
    (value, context) => {
      const flawed = context.issues.length > 0;
      try {
        check(value, (path, message) =>
          context.addIssue({ code: "custom", path: [...path], message }),
        );
      } catch (error) {
        // A value of the wrong type tripped the check, and is already reported.
        if (!flawed) throw error;
      }
    },
    { when: ({ value }) => isPlainObject(value) },
  );
}

/** Reports unless exactly one of the keys is set. */
export function exactlyOne<T extends object>(
  value: T,
  keys: (keyof T & string)[],
  report: Report,
): void {
  const given = keys.filter((key) => value[key] !== undefined && value[key] !== false);
  if (given.length === 0) report([], `needs ${keys.join(" or ")}; there is no default`);
  if (given.length > 1) report([], `has both ${given.join(" and ")}; keep one`);
}
