import type { PolicyRule } from "../kubernetes/rbac";
import { PEPR_NAMESPACE } from "../pepr/names";
import type { Rights } from "./facts";

export type Rules = Partial<PolicyRule>[];

export interface ResourceRequest {
  readonly group: string;
  readonly resource: string;
  readonly verb: string;
  /** Left out, a rule for any one object is enough. */
  readonly name?: string;
}

const PRIVILEGED = ["kube-system", PEPR_NAMESPACE];
const WRITE = ["create", "update", "patch"];

/** What leads to the tokens in a namespace: reading, minting or mounting them, or becoming someone who can. */
const ROUTES_TO_TOKENS = [
  { apiGroups: [""], resources: ["secrets"], verbs: ["get", "list", "watch", ...WRITE] },
  { apiGroups: [""], resources: ["serviceaccounts/token"], verbs: ["create"] },
  { apiGroups: [""], resources: ["nodes/proxy", "pods/exec"], verbs: ["create", "get"] },
  { apiGroups: [""], resources: ["serviceaccounts", "users", "groups"], verbs: ["impersonate"] },
  {
    apiGroups: [""],
    resources: ["pods", "pods/ephemeralcontainers", "replicationcontrollers"],
    verbs: WRITE,
  },
  {
    apiGroups: ["apps"],
    resources: ["deployments", "replicasets", "statefulsets", "daemonsets"],
    verbs: WRITE,
  },
  { apiGroups: ["batch"], resources: ["jobs", "cronjobs"], verbs: WRITE },
  {
    apiGroups: ["rbac.authorization.k8s.io"],
    resources: ["roles", "clusterroles"],
    verbs: ["bind", "escalate"],
  },
  {
    apiGroups: ["admissionregistration.k8s.io"],
    resources: ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
    verbs: WRITE,
  },
  { apiGroups: ["certificates.k8s.io"], resources: ["signers"], verbs: ["approve"] },
].flatMap(requestsOf);

/** Every request that a rule allows. */
export function requestsOf(rule: Partial<PolicyRule>): ResourceRequest[] {
  const { apiGroups = [], resources = [], verbs = [], resourceNames } = rule;
  return apiGroups.flatMap((group) =>
    resources.flatMap((resource) =>
      verbs.flatMap((verb) =>
        (resourceNames?.length ? resourceNames : [undefined]).map((name) => ({
          group,
          resource,
          verb,
          name,
        })),
      ),
    ),
  );
}

export function allows(rules: Rules, { group, resource, verb, name }: ResourceRequest): boolean {
  const has = (list: string[] = [], ...wanted: string[]): boolean =>
    ["*", ...wanted].some((each) => list.includes(each));
  return rules.some(
    (rule) =>
      has(rule.apiGroups, group) &&
      has(rule.resources, resource, resource.replace(/^.*\//, "*/")) &&
      has(rule.verbs, verb) &&
      (name === undefined || !rule.resourceNames?.length || rule.resourceNames.includes(name)),
  );
}

export function routeToTokens(rules: Rules): ResourceRequest | undefined {
  return ROUTES_TO_TOKENS.find((request) => allows(rules, request));
}

/**
 * Whether a grant could lead to the others' tokens, for when the cluster cannot be asked. A ClusterRole's
 * rules are not in the file, so only `view` counts as harmless.
 */
export function mayReachTokens({
  clusterWide,
  namespaces = [],
  clusterRole,
  rules,
}: Rights): boolean {
  if (!clusterWide && !namespaces.some((name) => PRIVILEGED.includes(name))) return false;
  return rules ? routeToTokens(rules) !== undefined : clusterRole !== "view";
}
