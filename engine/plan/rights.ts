import type { Rights } from "../../lib/access/facts";
import { unique } from "../../lib/core/names";
import type { PolicyRule } from "../../lib/kubernetes/rbac";
import type { Effect } from "./effect";
import { groupsOf } from "./lines";
import { about } from "./words";

/** What one binding gives: a role in one namespace, or without one, in all. */
export interface Binding extends Pick<Rights, "clusterRole" | "rules"> {
  readonly namespace?: string;
}

/** In the order in which the manifest lists the bindings' addresses. */
export function bindingsOf(grants: Rights[]): Binding[] {
  return grants.flatMap(({ clusterRole, rules, namespaces }) =>
    unique(namespaces ?? [undefined]).map((namespace) => ({ clusterRole, rules, namespace })),
  );
}

/** In quotes unless it is plainly one word, so that a role called "view in shop" passes for nothing else. */
export function word(text: string): string {
  return /^[\w*./:@-]+$/.test(text) ? text : JSON.stringify(text);
}

function ruleText({ verbs, resources, apiGroups, resourceNames }: PolicyRule): string {
  const list = (words: string[]): string => unique(words).map(word).join(", ");
  const groups = apiGroups.some(Boolean) ? ` (${list(apiGroups)})` : "";
  const names = resourceNames ? ` named ${list(resourceNames)}` : "";
  return `{${list(verbs)}: ${list(resources)}${groups}${names}}`;
}

function includes(list: string[], words: string[]): boolean {
  const set = new Set(list);
  return set.has("*") || words.every((each) => set.has(each));
}

/** A rule without the verbs and resources that others give in full. In doubt it keeps too much. */
function beyond(rule: PolicyRule, others: PolicyRule[]): PolicyRule[] {
  let { verbs, resources } = rule;
  for (const other of others) {
    // A star is no wildcard among names.
    const names = other.resourceNames && new Set(other.resourceNames);
    if (names && !rule.resourceNames?.every((name) => names.has(name))) continue;
    if (!includes(other.apiGroups, rule.apiGroups)) continue;
    const without = (words: string[], given: string[]): string[] => {
      const set = new Set(given);
      return set.has("*") ? [] : words.filter((each) => !set.has(each));
    };
    if (includes(other.resources, resources)) verbs = without(verbs, other.verbs);
    else if (includes(other.verbs, verbs)) resources = without(resources, other.resources);
    if (verbs.length === 0) return [];
  }
  return [{ ...rule, verbs, resources }];
}

/**
 * What the bindings give and the others do not, such as `edit in shop, web`. With `asWritten`, only the
 * same role in the same place counts as given, and not a wider one.
 */
export function rightsBeyond(
  bindings: Binding[],
  others: Binding[] = [],
  asWritten = false,
): string[] {
  const held = Map.groupBy(others, ({ namespace }) => namespace);
  const extra = bindings.flatMap(({ clusterRole, rules, namespace }) => {
    const places = namespace && !asWritten ? [namespace, undefined] : [namespace];
    const here = places.flatMap((place): Binding[] => held.get(place) ?? []);
    if (clusterRole !== undefined) {
      const has = here.some((other) => other.clusterRole === clusterRole);
      return has ? [] : { role: word(clusterRole), namespace };
    }
    const given = here.flatMap((other) => other.rules ?? []);
    const same = new Set(given.map(ruleText));
    return (rules ?? [])
      .flatMap((rule) => (same.has(ruleText(rule)) ? [] : beyond(rule, asWritten ? [] : given)))
      .map((rule) => ({ role: ruleText(rule), namespace }));
  });
  return groupsOf(extra, ({ role, namespace }) => `${!namespace} ${role}`).map((same) => {
    const namespaces = unique(same.flatMap(({ namespace }) => namespace ?? [])).sort();
    return same[0].role + (namespaces.length > 0 ? ` in ${namespaces.join(", ")}` : "");
  });
}

/** Who gains and loses what, from one set of grants to another. `what` goes before each right. */
export function rightsEffects(
  name: string,
  before: Rights[],
  after: Rights[],
  what = "",
): Effect[] {
  const [had, has] = [bindingsOf(before), bindingsOf(after)];
  const [gains, losses] = [rightsBeyond(has, had), rightsBeyond(had, has)];
  // Without these, a role that is only narrowed would read as lost altogether.
  const left =
    losses.length > 0 ? rightsBeyond(has, had, true).filter((each) => !gains.includes(each)) : [];
  return [
    ...gains.map((each) => about("gain", name, `: +${what}${each}`)),
    ...losses.map((each) => about("loss", name, `: -${what}${each}`)),
    ...left.map((each) => about("loss", name, ` is left with ${what}${each}`)),
  ];
}
