import { mayReachTokens } from "../../lib/access/token-reach";
import { unique } from "../../lib/core/names";
import type { StackRef } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import { pick } from "../config-file";
import { itemsOf } from "../inventory";
import type { Item } from "../inventory";
import type { State } from "../terraform/state";
import { deployedRights } from "./as-deployed";

export interface RotateOptions {
  readonly all?: boolean;
  readonly ca?: boolean;
  readonly revoke?: boolean;
  readonly apply?: boolean;
  readonly resume?: boolean;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export interface Raise {
  readonly item: Item;
  readonly from: number;
  readonly to: number;
}

/** What the command line names, and with `--revoke` all that a thief of it could have reached. */
export function selectItems(
  project: Project,
  ref: StackRef,
  names: string[],
  options: RotateOptions,
  state?: State,
): Item[] {
  const all = itemsOf(project, ref);
  const hasCa = all.some(({ kind }) => kind === "ca");
  if (all.length === 0) throw new InputError(`${ref.name} has nothing to rotate.`);
  if (options.ca && !hasCa) throw new InputError(`${ref.name} has no CA; leave out --ca.`);
  if (options.all && names.length > 0) throw new InputError("Give names or --all, not both.");

  // Nothing revokes a serving certificate but distrusting its CA.
  const ofCa = hasCa && Boolean(options.ca || options.revoke);
  const choices = all.filter(({ kind }) => (kind === "ca") === ofCa);
  if (names.length === 0 && !options.all && ref.kind !== "load-balancer") {
    const some = choices.slice(0, 10).map(({ name }) => name);
    throw new InputError(`Name what to rotate (${some.join(", ")}), or pass --all.`);
  }
  const byName = (name: string): Item =>
    choices.find(({ holder }) => holder?.username === name) ??
    pick(choices[0]?.holder ? "user" : "certificate", name, choices);
  const named = names.length === 0 ? choices : unique(names.map(byName));
  if (!options.revoke || ref.kind !== "access") return named;
  const privileged = [ref.cluster.loadBalancerController?.namespace ?? []].flat();
  const rights = named.flatMap(({ holder }) =>
    holder ? [holder, ...(state ? deployedRights(state, holder) : [])] : [],
  );
  return rights.some((each) => mayReachTokens(each, privileged)) ? choices : named;
}

/** Whether a step of one leaves the old credential working. */
export function overlaps({ kind, holder }: Item): boolean {
  return kind === "ca" || holder?.rotation === "overlap";
}

export function raiseOf(
  item: Item,
  { revoke, resume }: RotateOptions,
  deployed = item.version,
): Raise {
  const step = revoke && overlaps(item) ? (item.kind === "ca" ? 3 : 2) : 1;
  // The raise in the file may be too small to revoke, or may not cover this item.
  if (resume)
    return { item, from: deployed, to: Math.max(item.version, deployed + (revoke ? step : 0)) };
  // From the higher of the two: in a stale checkout, the file's next version may be the leaked one.
  const from = Math.max(item.version, deployed);
  return { item, from, to: from + step };
}
