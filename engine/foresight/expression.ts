import { binary, call, conditional, forObject, object, OPERATORS } from "./operations";
import type { Expression, Pair, Scope } from "./operations";
import { asFlag, asNumber, asText, composed, doubt, isObject, member } from "./values";

const NAME = /[A-Za-z_][\w-]*/y;
const NUMBER = /\d+(?![\w.])/y;
const OPERATOR = /\|\||&&|[=!]=|[<>]=?|[+-]/y;
/** Text, up to a template's marks. `$${` and `%{` match nothing, and so are in doubt. */
const BARE_TEXT = /(?:[^$%\r]+|[$%](?![$%]*\{))+/y;
const QUOTED_TEXT =
  /(?:[^$%"\\\r\n]+|[$%](?![$%]*\{)|\\["\\nrt]|\\u(?![dD][89a-fA-F])[\da-fA-F]{4})+/y;
const KEYWORDS = new Map([true, false, null].map((value) => [String(value), value]));
const MOST_DEPTH = 100;

/** Reads the part of Terraform's language that the constructs write. Anything else is in doubt. */
class Parser {
  private at = 0;
  private depth = 0;
  private variables = ["self"];

  constructor(private readonly source: string) {}

  template(quoted: boolean): Expression {
    const parts: Expression[] = [];
    while (quoted ? this.source[this.at] !== '"' : this.at < this.source.length) {
      if (this.source.startsWith("${", this.at)) {
        this.at += 2;
        parts.push(this.until("}"));
        continue;
      }
      const raw = this.match(quoted ? QUOTED_TEXT : BARE_TEXT) ?? doubt();
      const text = composed(quoted ? unescaped(raw) : raw);
      parts.push(() => text);
    }
    if (quoted) this.at++;
    // A lone interpolation keeps its type.
    if (parts.length === 1) return parts[0] ?? doubt();
    return (scope) => composed(parts.map((part) => asText(part(scope))).join(""));
  }

  private expression(): Expression {
    if (++this.depth > MOST_DEPTH) doubt();
    const test = this.operation(1);
    const whole = this.take("?") ? conditional(test, this.until(":"), this.expression()) : test;
    this.depth--;
    return whole;
  }

  private until(end: string): Expression {
    const expression = this.expression();
    return this.take(end) ? expression : doubt();
  }

  private operation(least: number): Expression {
    for (let left = this.operand(); ;) {
      const start = this.skipSpaces();
      const operator = OPERATORS[this.match(OPERATOR) ?? ""];
      if (!operator || operator[0] < least) {
        this.at = start;
        return left;
      }
      left = binary(operator, left, this.operation(operator[0] + 1));
    }
  }

  private operand(): Expression {
    const negated = this.take("!");
    let value = this.term();
    for (let key = this.step(); key; key = this.step()) {
      const [holder, index] = [value, key];
      value = (scope) => member(holder(scope), index(scope));
    }
    return negated ? (scope) => !asFlag(value(scope)) : value;
  }

  private step(): Expression | undefined {
    if (this.take("[")) return this.until("]");
    if (!this.take(".")) return undefined;
    const name = this.name();
    return () => name;
  }

  private term(): Expression {
    if (this.take('"')) return this.template(true);
    if (this.take("(")) return this.until(")");
    if (this.take("{"))
      return this.take("for ") ? this.loop() : object(this.list("}", () => this.pair()));
    if (this.take("[")) {
      const items = this.list("]", () => this.expression());
      return (scope) => items.map((item) => item(scope));
    }
    const digits = this.match(NUMBER);
    if (digits) return () => asNumber(digits);
    const name = this.name();
    if (this.take("("))
      return call(
        name,
        this.list(")", () => this.expression()),
      );
    if (KEYWORDS.has(name)) return () => KEYWORDS.get(name);
    const address = this.address(name);
    return (scope) => scope(address);
  }

  private address(root: string): string {
    if (this.variables.includes(root)) return root;
    const next = (): string => (this.take(".") ? `.${this.name()}` : doubt());
    return root + next() + (root === "data" || root === "ephemeral" ? next() : "");
  }

  private pair(): Pair {
    // A bare name would be the key itself, not a variable.
    if (!'"('.includes(this.source[this.skipSpaces()] ?? " ")) doubt();
    return [this.until("="), this.expression()];
  }

  private loop(): Expression {
    const names: [string, string] = [this.name(), this.take(",") ? this.name() : doubt()];
    const source = this.take("in ") && names[0] !== names[1] ? this.until(":") : doubt();
    const outer = this.variables;
    this.variables = [...outer, ...names];
    const pair = [this.until("=>"), this.expression()] as const;
    const filter = this.take("if ") ? this.expression() : () => true;
    this.variables = outer;
    return this.take("}") ? forObject(names, source, pair, filter) : doubt();
  }

  private list<T>(end: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.take(end)) items.push(items.length === 0 || this.take(",") ? item() : doubt());
    return items;
  }

  private name(): string {
    this.skipSpaces();
    return this.match(NAME) ?? doubt();
  }

  private take(token: string): boolean {
    const found = this.source.startsWith(token, this.skipSpaces());
    if (found) this.at += token.length;
    return found;
  }

  private match(pattern: RegExp): string | undefined {
    const start = (pattern.lastIndex = this.at);
    if (!pattern.test(this.source)) return undefined;
    return this.source.slice(start, (this.at = pattern.lastIndex));
  }

  private skipSpaces(): number {
    while (this.source[this.at] === " ") this.at++;
    return this.at;
  }
}

function unescaped(raw: string): string {
  return raw.includes("\\")
    ? raw.replace(/\\(u.{4}|.)/g, (each) => JSON.parse(`"${each}"`) as string)
    : raw;
}

function template(text: string, scope: Scope): unknown {
  return /[$%]\{/.test(text) ? new Parser(text).template(false)(scope) : composed(text);
}

/** The value of an argument in Terraform's JSON, in which every string and key is a template. */
export function evaluate(json: unknown, scope: Scope): unknown {
  if (typeof json === "string") return template(json, scope);
  if (Array.isArray(json)) return json.map((item) => evaluate(item, scope));
  if (!isObject(json)) return json;
  const pairs = Object.entries(json).map(
    ([key, item]) => [asText(template(key, scope)), evaluate(item, scope)] as const,
  );
  const result = Object.fromEntries(pairs);
  return Object.keys(result).length === pairs.length ? result : doubt();
}
