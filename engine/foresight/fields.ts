import { asObject, asText, doubt, isObject, isPrimitive } from "./values";
import type { Attributes } from "./values";

/** How a provider tells whether one attribute has changed. */
export interface Field {
  /** `configured` is set where `found` comes from the configuration, not from the real object. */
  same(found: unknown, recorded: unknown, configured: boolean): boolean;
  /** What the configuration may do: leave a `computed` one to the provider, and never set a `result`. */
  readonly role?: "computed" | "result";
}

export type Fields = Record<string, Field>;

export function equal(a: unknown, b: unknown): boolean {
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((each, at) => equal(each, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b && (a === null || isPrimitive(a));
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], b[key]));
}

function isEmpty(value: unknown): boolean {
  return Array.isArray(value) || isObject(value) ? Object.keys(value).length === 0 : !value;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** Text, a number or a flag, with the provider's default. */
export function scalar(otherwise: string | number | boolean = ""): Field {
  // A state may have null for an empty text or for false, but not for any other default.
  const blank = otherwise ? null : otherwise;
  return { same: (a, b) => (a ?? otherwise) === (b ?? blank) };
}

export const TEXT = scalar();

export const LIST: Field = { same: (a, b) => equal(a ?? [], b ?? []) };

export const SET: Field = {
  same: (a, b) => equal([...new Set(listOf(a))].sort(), [...listOf(b)].sort()),
};

/** A map of text, to which Terraform converts numbers. */
export const MAP: Field = {
  same(found, recorded) {
    const [a, b] = [asObject(found ?? {}), asObject(recorded ?? {})];
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length && keys.every((key) => asText(a[key]) === b[key]);
  },
};

/** One that keyturn never sets, and that the real object must not have either. */
export const UNSET: Field = { same: (a, b) => isEmpty(a) && isEmpty(b) };

/** One that the provider fills in, and that no later run needs to be right. */
export const NOTED: Field = { same: () => true, role: "result" };

export function computed({ same }: Field): Field {
  return { same, role: "computed" };
}

export function result({ same }: Field): Field {
  return { same, role: "result" };
}

/** Nested blocks, in their order. */
export function blocks(fields: Fields): Field {
  return {
    same(found, recorded, configured) {
      const [a, b] = [listOf(found), listOf(recorded)];
      const isSame = (each: unknown, at: number): boolean =>
        changedFields(fields, asObject(each), asObject(b[at]), configured).length === 0;
      return a.length === b.length && a.every(isSame);
    },
  };
}

/** The attributes in which the configuration, or the real object, differs from the state. */
export function changedFields(
  fields: Fields,
  found: Attributes,
  recorded: Attributes,
  configured: boolean,
): string[] {
  const changed: string[] = [];
  for (const name in fields) {
    const [field, value] = [fields[name] ?? doubt(), found[name]];
    if (configured && field.role && (value === undefined || value === null)) continue;
    const refused = configured && field.role === "result";
    if (refused || !field.same(value, recorded[name], configured)) changed.push(name);
  }
  if (!configured) return changed;
  // An argument that the table lacks may have been set, or taken away.
  for (const name in found) if (!Object.hasOwn(fields, name)) changed.push(name);
  for (const name in recorded)
    if (!Object.hasOwn(fields, name) && !isEmpty(recorded[name])) changed.push(name);
  return changed;
}

/** A step of a path: an attribute's `name`, a block's `index`, or a map's `key`. */
const STEP = /\.(?<name>[\w-]+)|\[(?<index>0)\]|\["(?<key>[\w./-]+)"\]|./g;

function graft(found: unknown, recorded: unknown, steps: RegExpExecArray[]): unknown {
  const [step, ...rest] = steps;
  if (!step) return recorded;
  const { name, index, key = name } = step.groups ?? {};
  if (index) {
    const [first, ...others] = listOf(found);
    return [graft(first, listOf(recorded)[0], rest), ...others];
  }
  const [from, into] = [asObject(recorded ?? {}), asObject(found ?? {})];
  if (key === undefined || (name && !Object.hasOwn(from, name))) doubt();
  const { [key]: own, ...others } = into;
  return Object.hasOwn(from, key) ? { ...others, [key]: graft(own, from[key], rest) } : others;
}

/** Puts the state's values in the places that `ignore_changes` names, as Terraform does. */
export function ignoring(paths: string[], found: Attributes, recorded: Attributes): Attributes {
  return paths.reduce(
    (all, path) => asObject(graft(all, recorded, [...`.${path}`.matchAll(STEP)])),
    found,
  );
}
