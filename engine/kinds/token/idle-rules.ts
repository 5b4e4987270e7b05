import { closest, distance } from "fastest-levenshtein";
import { unique } from "../../../lib/core/names";
import type { PolicyRule } from "../../../lib/kubernetes/rbac";
import type { ApiResource, Discovery } from "../../clients/discovery";

/** Kubernetes accepts any word in a rule, and a wrong one grants nothing. */

const VERBS = [
  ..."* get list watch create update patch delete deletecollection".split(" "),
  ..."bind escalate impersonate approve sign attest use proxy".split(" "),
];
const VERBS_MEANT: Partial<Record<string, string>> = {
  ...Object.fromEntries(["read", "view", "describe"].map((each) => [each, "get, list, watch"])),
  ...Object.fromEntries(["write", "edit", "apply"].map((each) => [each, "create, update, patch"])),
  ...{ post: "create", put: "update", all: "*", exec: "create, on pods/exec" },
};

/** Authorizers ask about these, though no object has the type. */
const UNSERVED = ["users", "groups", "uids", "userextras", "signers"];
/** Cluster-wide types that a binding in a namespace does bear on. */
const ALSO_IN_NAMESPACES = ["namespaces", "clusterroles"];

export interface IdleRule {
  readonly fault: string;
  /** What to write instead. Without it, the type may be one that is still to be installed. */
  readonly instead?: string;
}

function near(word: string, choices: string[]): string | undefined {
  const best = choices.length > 0 ? closest(word.toLowerCase(), choices) : undefined;
  return best && distance(word.toLowerCase(), best) <= 2 ? best : undefined;
}

function isCalled(
  word: string,
  { name, singularName, kind, shortNames = [] }: ApiResource,
): boolean {
  return [name, singularName, kind.toLowerCase(), ...shortNames].includes(word.toLowerCase());
}

/** For a type that one of the rule's groups has. */
function servedFault(
  resource: string,
  matches: ApiResource[],
  inNamespaces: boolean,
  { resources }: Discovery,
): IdleRule | undefined {
  const [plural = "", sub] = resource.split("/");
  const isOutside =
    matches.every((each) => !each.namespaced) && !ALSO_IN_NAMESPACES.includes(plural);
  if (inNamespaces && isOutside)
    return { fault: `${plural} are in no namespace`, instead: "clusterWide: true" };
  const subs = resources.map(({ name }) => name).filter((name) => name.startsWith(`${plural}/`));
  if (!sub || subs.includes(resource)) return undefined;
  // Some subresources, such as nodes/metrics, are not listed. So only a near miss counts.
  const meant = sub === "*" ? subs.join(", ") : near(resource, subs);
  return meant ? { fault: `there is no ${resource}`, instead: meant } : undefined;
}

/** What was meant by a type that none of the rule's groups has. */
function typeMeant(
  resource: string,
  groups: string[],
  inGroups: ApiResource[],
  types: ApiResource[],
): string | undefined {
  const [plural = "", ...sub] = resource.split("/");
  const names = inGroups.map(({ name }) => name);
  const served = unique(types.map(({ group }) => group));
  // A CRD's group has a dot. Any other is Kubernetes' own, and all there is of it is installed.
  const isBuiltIn = (group: string): boolean => group !== "*" && !group.includes(".");
  const isKnown = (group: string): boolean =>
    isBuiltIn(group) || (group !== "*" && !!near(group.split("/")[0] ?? "", served));

  const here = inGroups.find((each) => isCalled(plural, each))?.name;
  const elsewhere = groups.every(isKnown) && types.find((each) => isCalled(plural, each));
  if (!here && elsewhere) return `${elsewhere.name} with apiGroups: ["${elsewhere.group}"]`;
  const name = here ?? near(plural, names);
  if (name) return [name, ...sub].join("/");
  return groups.every(isBuiltIn) ? "a name that kubectl api-resources lists" : undefined;
}

function resourceFault(
  resource: string,
  groups: string[],
  inNamespaces: boolean,
  discovery: Discovery,
): IdleRule | undefined {
  const [plural = ""] = resource.split("/");
  const isSilent = groups.some((each) => discovery.silent.includes(each));
  if (plural === "*" || UNSERVED.includes(plural) || isSilent) return undefined;
  const types = discovery.resources.filter(({ name }) => !name.includes("/"));
  const inGroups = types.filter(({ group }) => groups.includes(group) || groups.includes("*"));
  const matches = inGroups.filter(({ name }) => name === plural);
  if (matches.length > 0) return servedFault(resource, matches, inNamespaces, discovery);
  const fault = `there are no "${plural}" in the group ${groups.map((each) => `"${each}"`).join(" or ")}`;
  return { fault, instead: typeMeant(resource, groups, inGroups, types) };
}

/** The words of some rules that grant nothing on this cluster. */
export function idleRules(
  rules: PolicyRule[],
  inNamespaces: boolean,
  discovery: Discovery,
): IdleRule[] {
  return rules.flatMap(({ apiGroups, resources, verbs }) => {
    // Others' APIs may have verbs of their own.
    const isCustom = apiGroups.some((each) => each.includes(".") && !each.endsWith(".k8s.io"));
    const ofVerbs = verbs.flatMap((verb) => {
      const meant = VERBS_MEANT[verb.toLowerCase()] ?? near(verb, VERBS);
      if (VERBS.includes(verb) || (isCustom && !meant)) return [];
      return {
        fault: `"${verb}" is not a verb`,
        instead: meant ?? "get, list, create or the like",
      };
    });
    const ofResources = resources.flatMap(
      (resource) => resourceFault(resource, apiGroups, inNamespaces, discovery) ?? [],
    );
    return [...ofResources, ...ofVerbs];
  });
}
