import { FUNCTIONS } from "./functions";
import { asFlag, asNumber, asObject, asText, composed, doubt, fail } from "./values";
import { ifCertain, isKnown, isPrimitive, UNKNOWN, unlessFailed } from "./values";

/** Gives the value of an address, of `local.<name>`, of a variable such as `self`, or of `PLAN_TIME`. */
export type Scope = (name: string) => unknown;

export const PLAN_TIME = "plantimestamp()";

/** A parsed expression. It throws if it is in doubt, or fails. */
export type Expression = (scope: Scope) => unknown;

export function withVariable(scope: Scope, variable: string, value: unknown): Scope {
  return (name) => (name === variable ? value : scope(name));
}

/** Collections are left to Terraform, which also compares their types. */
function equals(a: unknown, b: unknown): boolean {
  const isPlain = (value: unknown): boolean => value === null || isPrimitive(value);
  if (![a, b].every(isPlain)) doubt();
  return typeof a === "number" && typeof b === "number" ? asNumber(a) === asNumber(b) : a === b;
}

type Operator = readonly [precedence: number, apply: (a: unknown, b: unknown) => unknown];

export const OPERATORS: Record<string, Operator> = {
  "||": [1, (a, b) => [a, b].map(asFlag).includes(true)],
  "&&": [2, (a, b) => ![a, b].map(asFlag).includes(false)],
  "==": [3, equals],
  "!=": [3, (a, b) => !equals(a, b)],
  "<": [4, (a, b) => asNumber(a) < asNumber(b)],
  ">": [4, (a, b) => asNumber(a) > asNumber(b)],
  "<=": [4, (a, b) => asNumber(a) <= asNumber(b)],
  ">=": [4, (a, b) => asNumber(a) >= asNumber(b)],
  "+": [5, (a, b) => asNumber(asNumber(a) + asNumber(b))],
  "-": [5, (a, b) => asNumber(asNumber(a) - asNumber(b))],
};

export function binary([precedence, apply]: Operator, a: Expression, b: Expression): Expression {
  if (precedence > 2) return (scope) => apply(a(scope), b(scope));
  // Whether `&&` and `||` hide a failure on one side depends on Terraform's version.
  return (scope) => ifCertain(() => apply(a(scope), b(scope))) ?? doubt();
}

/** Terraform converts the result to a type that fits both branches, so the other one counts too. */
export function conditional(test: Expression, yes: Expression, no: Expression): Expression {
  return (scope) => {
    const [taken, left] = asFlag(test(scope)) ? [yes, no] : [no, yes];
    const [value, other] = [taken(scope), unlessFailed(() => left(scope))];
    const fits =
      typeof value === "string"
        ? isPrimitive(other) || other === undefined || other === UNKNOWN
        : isPrimitive(value) && typeof value === typeof other;
    return fits ? value : doubt();
  };
}

export function call(name: string, args: Expression[]): Expression {
  if (`${name}()` === PLAN_TIME && args.length === 0) return (scope) => scope(PLAN_TIME);
  if (name === "try") {
    return (scope) => {
      const results = args.map((each) => unlessFailed(() => each(scope)));
      const first = results.find((each) => each !== undefined);
      return first === undefined ? fail() : isKnown(first) ? first : doubt();
    };
  }
  const apply = FUNCTIONS.get(name);
  if (apply?.length !== args.length) doubt();
  return (scope) => {
    const values = args.map((each) => each(scope));
    const result = values.includes(UNKNOWN) ? UNKNOWN : apply(...values);
    return typeof result === "string" ? composed(result) : result;
  };
}

export type Pair = readonly [key: Expression, value: Expression];

export function object(pairs: Pair[]): Expression {
  return (scope) =>
    Object.fromEntries(pairs.map(([key, value]) => [asText(key(scope)), value(scope)]));
}

/** `{for <names> in <source> : <pair> if <filter>}` */
export function forObject(
  [keyName, valueName]: [string, string],
  source: Expression,
  [key, value]: Pair,
  filter: Expression,
): Expression {
  return (outer) => {
    const scopeOf = (name: string, item: unknown): Scope =>
      withVariable(withVariable(outer, keyName, name), valueName, item);
    const entries = Object.entries(asObject(source(outer)));
    // Terraform tries the filter even with nothing to filter, and stops if no element could pass it.
    if (entries.length === 0 && ifCertain(() => asFlag(filter(scopeOf("", "0")))) === undefined)
      doubt();
    const pairs = entries.flatMap(([name, item]) => {
      const scope = scopeOf(name, item);
      return asFlag(filter(scope)) ? [[asText(key(scope)), value(scope)] as const] : [];
    });
    const result = Object.fromEntries(pairs);
    return Object.keys(result).length === pairs.length ? result : doubt();
  };
}
