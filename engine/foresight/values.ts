/** An object of which only some attributes are known. Any other use of it is in doubt. */
export class Partly {
  constructor(readonly known: Attributes) {}
}

/** A value that only an apply would tell. */
export const UNKNOWN = new Partly({});

export type Attributes = Record<string, unknown>;

// Each is made once, because a new stack trace costs more than evaluating a resource.
const DOUBT = new Error("only Terraform can tell");
const FAILURE = new Error("Terraform would fail here");

/** Gives up on a value. Nothing in an expression can catch this. */
export function doubt(): never {
  throw DOUBT;
}

/** Only for what is sure to be an error in Terraform too, since `try` goes on to its next argument. */
export function fail(): never {
  throw FAILURE;
}

/** The result, or `undefined` if Terraform would fail. */
export function unlessFailed<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error !== FAILURE) throw error;
    return undefined;
  }
}

/** The result, or `undefined` if Terraform would fail or might say otherwise. */
export function ifCertain<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error !== FAILURE && error !== DOUBT) throw error;
    return undefined;
  }
}

export function isObject(value: unknown): value is Attributes {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || value instanceof Partly || value instanceof Set);
}

export function isPrimitive(value: unknown): value is string | number | boolean {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}

export function isKnown(value: unknown): boolean {
  if (value instanceof Partly) return false;
  return typeof value !== "object" || value === null || Object.values(value).every(isKnown);
}

/** Terraform keeps all text in Unicode's composed form. */
export function composed(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize() : text;
}

export function asText(value: unknown): string {
  if (typeof value === "string") return value;
  return String(typeof value === "boolean" ? value : asNumber(value));
}

/** Only whole numbers, as Terraform's fractions have more digits than JavaScript's. */
export function asNumber(value: unknown): number {
  const number = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return Number.isSafeInteger(number) && !Object.is(number, -0) ? (number as number) : doubt();
}

export function asFlag(value: unknown): boolean {
  return typeof value === "boolean" ? value : doubt();
}

export function asObject(value: unknown): Attributes {
  return isObject(value) ? value : doubt();
}

/** A list or a set that holds nothing but text. */
export function asTexts(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) || value instanceof Set ? [...value] : doubt();
  return items.every((item) => typeof item === "string") ? items : doubt();
}

/** An attribute, a map's element or a list's. */
export function member(value: unknown, key: unknown): unknown {
  if (value instanceof Partly) {
    const name = asText(key);
    const found = Object.hasOwn(value.known, name) ? value.known[name] : undefined;
    return found === undefined ? doubt() : found;
  }
  if (value === null) fail();
  const [holder, name] = Array.isArray(value)
    ? [value as unknown as Attributes, asNumber(key)]
    : [asObject(value), asText(key)];
  return Object.hasOwn(holder, name) ? holder[name] : fail();
}
