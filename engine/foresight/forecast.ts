import type { Block } from "../terraform/configuration";
import type { StoredResource } from "../terraform/state";
import { evaluate } from "./expression";
import { changedFields, equal, ignoring } from "./fields";
import { PLAN_TIME, withVariable } from "./operations";
import type { Scope } from "./operations";
import type { Look } from "./refresh";
import { untyped } from "./types";
import { asNumber, asObject, asTexts, doubt, ifCertain, Partly, UNKNOWN } from "./values";
import type { Attributes } from "./values";

const META = ["//", "count", "depends_on", "lifecycle"];
const LIFECYCLE = [
  ...["ignore_changes", "replace_triggered_by", "precondition", "postcondition"],
  // These two matter only to a plan that destroys something.
  ...["prevent_destroy", "create_before_destroy"],
];

export interface Facts {
  /** The configuration's resources and data sources, by address. */
  readonly blocks: Map<string, Block>;
  readonly locals: Block;
  readonly stored: Map<string, StoredResource>;
  readonly look: Look;
  readonly now: string;
}

/** `type.name` of `type.name["key"].attribute`. */
function resourceOf(reference: string): string {
  return /^[\w-]+\.[\w-]+/.exec(reference)?.[0] ?? reference;
}

function ignoredIn(block?: Block): string[] {
  return asTexts(asObject(block?.lifecycle ?? {}).ignore_changes ?? []);
}

/** Works out what a plan would leave as it is. Whatever refers to anything else is in doubt. */
export class Forecast {
  /** `undefined` stands for a doubt, and for work in progress, so that a cycle is one too. */
  private readonly values = new Map<string, unknown>();
  private readonly drifts = new Map<string, string | undefined>();

  constructor(private readonly facts: Facts) {
    this.values.set(PLAN_TIME, facts.now).set("terraform.applying", false);
  }

  /** Takes the address of a resource or a data source, or `local.<name>`. */
  isSettled(name: string): boolean {
    if (!this.values.has(name)) {
      this.values.set(name, undefined);
      this.values.set(
        name,
        ifCertain(() => this.workOut(name)),
      );
    }
    return this.values.get(name) !== undefined;
  }

  isOutputSettled(block?: Block, stored?: Attributes): boolean {
    if (!block || !stored) return false;
    const { "//": _, value, description, sensitive = false, ...more } = block;
    if (Object.keys(more).length > 0 || sensitive !== (stored.sensitive ?? false)) return false;
    return ifCertain(() => equal(evaluate(value, this.scope), untyped(stored))) ?? false;
  }

  /** How a resource's real object differs from the state, if it does. */
  driftOf(address: string): string | undefined {
    if (!this.drifts.has(address)) this.drifts.set(address, this.findDrift(address));
    return this.drifts.get(address);
  }

  private findDrift(address: string): string | undefined {
    const found = this.facts.look.resources.get(address);
    if (!found) return undefined;
    const { type, recorded, real } = found;
    if (!real) return "was deleted";
    if (real === recorded) return undefined;
    const block = this.facts.blocks.get(address);
    const seen = ifCertain(() => ignoring(ignoredIn(block), real, recorded)) ?? real;
    const changed = changedFields(type.fields, seen, recorded, false);
    if (changed.length === 0) return undefined;
    return type.describe?.(changed, seen, recorded) ?? `was changed: ${changed.join(", ")}`;
  }

  private readonly scope: Scope = (name) =>
    this.isSettled(name) ? this.values.get(name) : doubt();

  private workOut(name: string): unknown {
    const { blocks, locals, look } = this.facts;
    if (name.startsWith("local.")) return evaluate(locals[name.slice("local.".length)], this.scope);
    const block = blocks.get(name) ?? doubt();
    const after = asTexts(block.depends_on ?? []);
    if (!after.every((address) => blocks.has(address))) doubt();
    if (!name.startsWith("data.")) return this.resource(name, block);
    // Terraform puts a read off until the apply if anything before it changes.
    after.forEach(this.scope);
    return this.checked(block, look.sources.get(name) ?? doubt());
  }

  private resource(address: string, block: Block): unknown {
    const isCounted = block.count !== undefined;
    const count = isCounted ? asNumber(evaluate(block.count, this.scope)) : 1;
    if (count === 0 && !this.facts.stored.has(address)) return UNKNOWN;
    const { type, key, recorded } = this.facts.look.resources.get(address) ?? doubt();
    if (count !== 1 || key !== (isCounted ? 0 : undefined) || this.driftOf(address)) doubt();

    const wanted: Attributes = {};
    for (const name in block) {
      if (!META.includes(name) && !type.writeOnly?.includes(name))
        wanted[name] = evaluate(block[name], this.scope);
    }
    const compared = ignoring(ignoredIn(block), wanted, recorded);
    if (changedFields(type.fields, compared, recorded, true).length > 0) doubt();
    const self = this.checked(block, new Partly(type.expose?.(recorded) ?? {}));
    return isCounted ? UNKNOWN : self;
  }

  /** Returns `self` if no trigger fires and every condition holds. */
  private checked(block: Block, self: Partly): Partly {
    const lifecycle = asObject(block.lifecycle ?? {});
    if (!Object.keys(lifecycle).every((key) => LIFECYCLE.includes(key))) doubt();
    const { replace_triggered_by = [], precondition = [], postcondition = [] } = lifecycle;
    asTexts(replace_triggered_by).map(resourceOf).forEach(this.scope);
    for (const check of [precondition, postcondition].flat()) {
      const holds = evaluate(asObject(check).condition, withVariable(this.scope, "self", self));
      if (holds !== true) doubt();
    }
    return self;
  }
}
