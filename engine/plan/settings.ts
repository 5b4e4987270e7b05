import { isDeepStrictEqual } from "node:util";
import { unique } from "../../lib/core/names";
import { valueAt } from "../../stacks/config/paths";
import { redact } from "../redact";
import type { Effect } from "./effect";
import { word } from "./rights";

/** Words the difference of two sets of keys. A key that is unknown here still gets a line. */

interface Edit {
  readonly path: string[];
  readonly from: unknown;
  readonly to: unknown;
}

/** The keys that do more than it seems. A gain is whatever can hand rights or tokens to someone else. */
const CONSEQUENCES: [RegExp, Effect["type"], string][] = [
  [/^(eks\.|kubeconfig\.|gke\.endpoint$)/, "gain", "may lead to another cluster"],
  [/^ovh\.(serviceName|kubeId|region|endpoint)$/, "gain", "may lead to another cluster"],
  [/^vault\./, "gain", "decides who gets the tokens"],
  [/^state\./, "gain", "decides who can read the tokens and keys in the state"],
  [/^(access\.server|(access|gke)\.caData)$/, "gain", "decides who is sent the tokens"],
  [/^adoptSecret$/, "gain", "decides whose token gets the rights"],
  [/^dev\./, "gain", "decides who is sent the admission requests"],
  [/^pepr$/, "gain", "brings whatever rights its build asks for"],
  [/^(chart|repository)$/, "gain", "decides what is installed, and given the IAM role"],
  [/^permissionsBoundary$/, "gain", "bounds the IAM role"],
  [/^export$/, "gain", "decides whether the key can leave ACM"],
  [/^ovh\.privateNetwork\.id$/, "remove", "destroys the cluster"],
  [/^ovh\.nodePools\.[^.]+\.flavor$/, "remove", "destroys the pool, if it exists"],
];

/** A password is likeliest to be pasted under these, so their values are not repeated. */
const SEALED = ["env", "values"];
const LONGEST_VALUE = 200;

const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Of a map, or of a list of maps. Anything else is compared whole. */
function keysOf(value: unknown): string[] | undefined {
  if (value === undefined) return [];
  return isNested(value) && (!Array.isArray(value) || value.some(isNested))
    ? Object.keys(value)
    : undefined;
}

function editsOf(from: unknown, to: unknown, path: string[] = []): Edit[] {
  if (isDeepStrictEqual(from, to)) return [];
  const [old, fresh] = [keysOf(from), keysOf(to)];
  const keys = old && fresh ? unique([...old, ...fresh]) : [];
  return keys.length === 0
    ? [{ path, from, to }]
    : keys.flatMap((key) => editsOf(valueAt(from, [key]), valueAt(to, [key]), [...path, key]));
}

function valueText(value: unknown): string {
  const text = redact(JSON.stringify(value), {});
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

const keyText = ({ path }: Edit): string => path.map(word).join(".");

function outcomeOf({ path, from, to }: Edit): string {
  if (to === undefined) return "is no longer set";
  if (path.some((key) => SEALED.includes(key))) return from === undefined ? "is set" : "changes";
  if (from === undefined) return `is set to ${valueText(to)}`;
  if (Array.isArray(from) && Array.isArray(to)) {
    const only = (these: unknown[], those: Set<unknown>, sign: string): string[] =>
      these.filter((each) => !those.has(each)).map((each) => sign + valueText(each));
    const items = [...only(to, new Set(from), "+"), ...only(from, new Set(to), "-")];
    if (items.length > 0) return `changes by ${items.join(", ")}`;
  }
  return `changes ${valueText(from)} → ${valueText(to)}`;
}

/** What a new thing has besides its empty defaults. */
function givenIn(settings: object): Edit[] {
  return editsOf(undefined, settings).filter(
    ({ to }) => to !== false && !(isNested(to) && Object.keys(to).length === 0),
  );
}

function effectOf(edit: Edit, name?: string): Effect {
  const [, type = "change", consequence] =
    CONSEQUENCES.find(([pattern]) => pattern.test(keyText(edit))) ?? [];
  const told = `${name ? `${name}'s ` : ""}${keyText(edit)} ${outcomeOf(edit)}`;
  return { type, name, text: consequence ? `${told}, which ${consequence}` : told };
}

/** Without `before`, it tells only the gains: that the thing is new says the rest. */
export function settingEffects(before: object | undefined, after: object, name?: string): Effect[] {
  const edits = before ? editsOf(before, after) : givenIn(after);
  return edits.map((edit) => effectOf(edit, name)).filter(({ type }) => before || type === "gain");
}

/** Such as `eks.name "prod", eks.region "eu-west-1"`. */
export function settingsText(settings: object): string {
  return givenIn(settings)
    .map((edit) => `${keyText(edit)} ${valueText(edit.to)}`)
    .join(", ");
}
