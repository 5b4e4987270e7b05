import { TerraformElement, Token, Tokenization } from "cdktf";
import type { IResolvable, IResolveContext, TerraformDataSource, TerraformResource } from "cdktf";
import {
  hasTokenMarker,
  isDataSource,
  isInsideExpression,
  isListToken,
  isMapToken,
  resolveAlone,
  splitAtTokens,
} from "./cdktf-internals";

/**
 * The one way that users' text and tokens enter Terraform. cdktf's own `Fn` mangles quotes,
 * backslashes and `%{`, and `JSON.stringify` inserts tokens unescaped.
 */

type Render = (context: IResolveContext) => string;

/** In a bare template, Terraform takes a `${` after a carriage return for text. */
const NEEDS_QUOTING = /[$%]\{|\r/;

/** A Terraform expression, usable wherever cdktf takes a token. */
export class Expression implements IResolvable {
  readonly creationStack: string[] = [];

  constructor(readonly render: Render) {}

  resolve(context: IResolveContext): string {
    return isInsideExpression(context)
      ? `(${this.render(context)})`
      : `\${${this.render(context)}}`;
  }

  toString(): string {
    return Token.asString(this);
  }
}

/**
 * Writes an expression. Each interpolated value is rendered as a Terraform value: text is quoted,
 * a token stays a reference, and a resource or data source of the same stack becomes its address.
 */
export function expr(source: TemplateStringsArray, ...values: unknown[]): Expression {
  return new Expression((context) =>
    source.reduce((code, part, index) => code + render(values[index - 1], context) + part),
  );
}

/** Text for a Terraform argument: `${` and `%{` stay text, and tokens stay references. */
export function literal(text: string): string {
  const parts = splitAtTokens(text);
  const safe = parts.every(
    (part, index) =>
      index % 2 === 1 || !NEEDS_QUOTING.test(index < parts.length - 1 ? `${part}{` : part),
  );
  return safe ? text : expr`${text}`.toString();
}

/** `literal` for every key and string in a structure. */
export function literals<T>(value: T): T {
  if (typeof value === "string") return literal(value) as T;
  if (Array.isArray(value)) return (isToken(value) ? value : value.map(literals)) as T;
  if (!isPlainObject(value) || isToken(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [literal(key), literals(item)]);
  return Object.fromEntries(entries) as T;
}

/** JSON, encoded by Terraform once the tokens in `value` are known. */
export function toJson(value: unknown): string {
  return expr`jsonencode(${value})`.toString();
}

/** YAML, encoded by Terraform once the tokens in `value` are known. */
export function toYaml(value: unknown): string {
  return expr`yamlencode(${value})`.toString();
}

/** The bare address that `depends_on`, `replace_triggered_by` and `-target` take. */
export function addressOf(element: TerraformResource | TerraformDataSource): string {
  const address = `${element.terraformResourceType}.${element.friendlyUniqueId}`;
  return isDataSource(element) ? `data.${address}` : address;
}

/** Whether a value is, or a string contains, a token of any kind. */
export function isToken(value: unknown): boolean {
  if (typeof value === "string") return hasTokenMarker(value);
  if (Array.isArray(value)) return isListToken(value);
  if (isPlainObject(value)) return isMapToken(value);
  return Token.isUnresolved(value);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null || Tokenization.isResolvable(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function render(value: unknown, context: IResolveContext): string {
  if (value instanceof Expression) return value.render(context);
  if (typeof value === "string") return renderText(value, context);
  if (TerraformElement.isTerraformElement(value)) return addressOf(value as TerraformResource);
  if (value === undefined || value === null) return "null";
  if (isToken(value)) return renderToken(value, context);
  if (Array.isArray(value)) return `[${value.map((item) => render(item, context)).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${renderKey(key, context)} = ${render(item, context)}`);
  return `{${entries.join(", ")}}`;
}

function renderKey(key: string, context: IResolveContext): string {
  return isToken(key) ? `(${renderText(key, context)})` : renderText(key, context);
}

function renderText(text: string, context: IResolveContext): string {
  const parts = splitAtTokens(text);
  if (parts.length === 3 && parts[1] === text) return renderToken(text, context);
  const template = parts.map((part, index) =>
    index % 2 === 0 ? escape(part, index < parts.length - 1) : `\${${renderToken(part, context)}}`,
  );
  return `"${template.join("")}"`;
}

/** A token resolves to a reference, or (a `Lazy`, say) to a template or any plain value. */
function renderToken(token: unknown, context: IResolveContext): string {
  const own = typeof token === "string" ? Tokenization.reverse(token)[0] : undefined;
  if (own instanceof Expression) return `(${own.render(context)})`;
  const resolved = resolveAlone(token, context);
  if (typeof resolved !== "string") return render(resolved, context);
  if (!resolved.includes("${")) return `"${escape(resolved, false)}"`;
  return /^\$\{([\w.[\]"-]+)\}$/.exec(resolved)?.[1] ?? `"${resolved}"`;
}

/** Unicode escapes, because `$${` is ambiguous after a `$` and cdktf reads it as an opening. */
function escape(text: string, beforeToken: boolean): string {
  const special = beforeToken ? /[$%]+(?=\{|$)|["\\\p{Cc}]/gu : /[$%]+(?=\{)|["\\\p{Cc}]/gu;
  return text.replace(special, (match) => [...match].map(escapeCharacter).join(""));
}

function escapeCharacter(character: string): string {
  if ('"\\\n\r\t'.includes(character)) return JSON.stringify(character).slice(1, -1);
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
