import { TerraformStack } from "cdktf";
import type { TerraformProvider, TerraformResource } from "cdktf";
import type { Construct, IConstruct } from "constructs";
import type { Area } from "../access/facts";
import { addComment } from "../core/cdktf-internals";
import { addressOf, isToken } from "../core/expression";
import { MANIFEST_FORMAT } from "./manifest";
import type { KindName, Rotatable } from "./manifest";

export type Declaration<K extends KindName> = Omit<Rotatable<K>, "name" | "unknown">;

type Declared = { scope: Construct; describe: () => Declaration<KindName> };

const declarations = new WeakMap<TerraformStack, Declared[]>();
const areas = new WeakMap<TerraformStack, Area[]>();
const names = new WeakMap<IConstruct, string>();

/** Names what rotates in a construct. The outermost name wins; without one, it is the declarer's id. */
export function nameRotatables(scope: Construct, name: string): void {
  names.set(scope, name);
}

function holdsToken(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isToken(value);
  return isToken(value) || Object.values(value).some(holdsToken);
}

/** A value, or nothing if it is a token. For a fact that the commands can do without. */
export function ifPlain<T>(value: T): T | undefined {
  return holdsToken(value) ? undefined : value;
}

/** How a fact names a provider configuration that is not the default one. */
export function referenceTo(provider?: TerraformProvider): string | undefined {
  return provider?.alias && `${provider.terraformResourceType}.${provider.alias}`;
}

/** The address of one instance of a `for_each`, unless its key is a token. */
export function instanceOf(resource: TerraformResource, key: string): string[] {
  return isToken(key) ? [] : [`${addressOf(resource)}["${key}"]`];
}

/** A token would mean nothing in the manifest, and might pull a secret in from another stack. */
function withoutTokens(name: string, declared: Declaration<KindName>): Rotatable {
  const facts = Object.entries(declared.facts);
  const unknown = facts.filter(([, value]) => holdsToken(value)).map(([key]) => key);
  const known = { ...declared, name, version: ifPlain(declared.version) };
  if (unknown.length === 0) return known;
  const plain = Object.fromEntries(facts.filter(([key]) => !unknown.includes(key)));
  return { ...known, unknown, facts: plain as Rotatable["facts"] };
}

function openManifest(scope: Construct): Declared[] {
  const stack = TerraformStack.of(scope);
  const open = declarations.get(stack);
  if (open) return open;
  const declared: Declared[] = [];
  declarations.set(stack, declared);
  addComment(stack, "keyturn", () => ({
    format: MANIFEST_FORMAT,
    rotatables: rotatablesOf(stack),
    areas: areas.get(stack),
  }));
  return declared;
}

/** Adds an area to its stack's manifest. With no holder left in it, the commands still look there. */
export function declareArea(scope: Construct, area: Area): void {
  const stack = TerraformStack.of(scope);
  openManifest(stack);
  if (!isToken(area.namespace)) areas.set(stack, [...areasOf(stack), area]);
}

export function areasOf(stack: TerraformStack): Area[] {
  return areas.get(stack) ?? [];
}

/** Adds a thing to its stack's manifest. `describe` runs once the whole stack has been built. */
export function declare<K extends KindName>(
  scope: Construct,
  describe: () => Declaration<K>,
): void {
  openManifest(scope).push({ scope, describe });
}

/** What a stack's manifest will say, without the cost of synthesizing it. */
export function rotatablesOf(stack: TerraformStack): Rotatable[] {
  const owners = new Map<string, IConstruct>();
  return (declarations.get(stack) ?? []).map(({ scope: declarer, describe }) => {
    const named = declarer.node.scopes.find((each) => names.has(each)) ?? declarer;
    const name = names.get(named) ?? named.node.id;
    // Two constructs of an app may each have an alice. The second goes by its path.
    if (!owners.has(name)) owners.set(name, named);
    return withoutTokens(owners.get(name) === named ? name : named.node.path, describe());
  });
}
