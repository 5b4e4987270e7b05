import { mayReachTokens, privilegedNamespaces } from "../../lib/access/token-reach";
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

/** What the command line names. */
export function namedItems(
  project: Project,
  ref: StackRef,
  names: string[],
  options: RotateOptions,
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
  return names.length === 0 ? choices : unique(names.map(byName));
}

/** A test of whether an item's token leads to the others, by the rights in the file or by those deployed. */
export function reachesTokens(ref: StackRef, state: State): (item: Item) => boolean {
  if (ref.kind !== "access") return () => false;
  const privileged = privilegedNamespaces(ref.cluster.loadBalancerController?.namespace);
  const deployed = deployedRights(state);
  return ({ holder }) => {
    const rights = holder ? [holder, ...(deployed.get(holder.username) ?? [])] : [];
    return rights.some((each) => mayReachTokens(each, privileged));
  };
}

/** Whether all tokens count as leaked: by `--all`, or since the thief of a named one could reach them. */
export function takesEveryToken(
  ref: StackRef,
  named: Item[],
  state: State,
  { revoke, all }: RotateOptions,
): boolean {
  if (!revoke || ref.kind !== "access") return false;
  return Boolean(all) || named.some(reachesTokens(ref, state));
}
