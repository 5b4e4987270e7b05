import type { Rights, TokenFacts } from "../../../lib/access/facts";
import { allows, mayReachTokens, requestsOf, routeToTokens } from "../../../lib/access/token-reach";
import type { Rules } from "../../../lib/access/token-reach";
import type { TokenHolder } from "../../clients/cluster";
import type { Systems } from "../../systems";
import type { Advice } from "../../target";
import type { Finding, Thing } from "../kind";

const REVIEWS = "/apis/authorization.k8s.io/v1";

/** What the API server says that a token may do. */
export interface SeenRights {
  /** In each namespace where a right would lead to others' tokens, and the file gives none such. */
  readonly guarded: { namespace: string; rules: Rules }[];
  /** In each place where the file grants something. Cluster-wide has no namespace. */
  readonly granted: { grant: number; namespace?: string; rules: Rules; lacksRole: boolean }[];
}

async function review<T>(client: TokenHolder, kind: string, spec: object): Promise<T> {
  const { status, body } = await client.request<{ status: T }>("POST", `${REVIEWS}/${kind}`, {
    spec,
  });
  if (status !== 201) throw new Error(`the API server answered ${status} to ${kind}`);
  return body.status;
}

/** A ClusterRole's rules are not in the file, but the API server says which role allows a request. */
async function holdsRole(
  client: TokenHolder,
  role: string,
  rules: Rules,
  namespace?: string,
): Promise<boolean> {
  for (const request of rules.flatMap((rule) => requestsOf(rule).slice(0, 1)).reverse()) {
    const [resource, subresource] = request.resource.split("/");
    const resourceAttributes = { ...request, resource, subresource, namespace };
    const { reason } = await review<{ reason?: string }>(client, "selfsubjectaccessreviews", {
      resourceAttributes,
    });
    if (reason?.includes(`ClusterRole "${role}"`)) return true;
  }
  return false;
}

/** Whether a binding in the namespace could name an account of `home`. One listing spares a review for each. */
async function bindsAccounts(
  { clusterProvider, namespace: home }: TokenFacts,
  namespace: string,
  systems: Systems,
): Promise<boolean> {
  type Binding = { metadata: { name: string }; subjects?: { name: string; namespace?: string }[] };
  const path = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/rolebindings`;
  return [...(await systems.objects<Binding>(clusterProvider, path)).values()]
    .flatMap(({ subjects = [] }) => subjects)
    .some(
      (each) => each.namespace === home || /^system:(serviceaccount|authenticated)/.test(each.name),
    );
}

export async function observeRights(
  client: TokenHolder,
  facts: TokenFacts,
  systems: Systems,
): Promise<SeenRights> {
  const [{ grants, namespace: home }, { privileged }] = [facts, systems.providers];
  const rulesIn = async (namespace: string): Promise<Rules> =>
    (await review<{ resourceRules?: Rules }>(client, "selfsubjectrulesreviews", { namespace }))
      .resourceRules ?? [];
  const reaching = grants.filter((grant) => mayReachTokens(grant, privileged));
  const guarded = reaching.some(({ clusterWide }) => clusterWide) ? [] : [home];
  for (const namespace of reaching.length > 0 ? [] : privileged) {
    if (await bindsAccounts(facts, namespace, systems)) guarded.push(namespace);
  }
  const seen: SeenRights = { guarded: [], granted: [] };
  for (const namespace of guarded)
    seen.guarded.push({ namespace, rules: await rulesIn(namespace) });
  for (const [grant, { namespaces, clusterRole }] of grants.entries()) {
    for (const namespace of namespaces ?? [undefined]) {
      // The access namespace has no bindings of its own, so what holds there holds everywhere.
      const rules = await rulesIn(namespace ?? home);
      const lacksRole = !!clusterRole && !(await holdsRole(client, clusterRole, rules, namespace));
      seen.granted.push({ grant, namespace, rules, lacksRole });
    }
  }
  return seen;
}

/** Where the holder lacks a right in the file, or has a way to others' tokens beyond them. */
export function compareRights(
  { grants }: TokenFacts,
  seen: SeenRights,
  { deploy }: Advice,
): Finding[] {
  const routes = seen.guarded.flatMap(({ namespace, rules }) => {
    const route = routeToTokens(rules);
    if (!route) return [];
    return {
      problem: `can ${route.verb} ${route.resource} in ${namespace}, and so reach others' tokens`,
      remedy: "delete the binding that allows it, then rotate every token with --all --revoke",
    };
  });
  const gaps = seen.granted.flatMap(({ grant, namespace, rules, lacksRole }) => {
    const where = namespace ? `in ${namespace}` : "cluster-wide";
    const missing = grants[grant]?.rules
      ?.flatMap(requestsOf)
      .find((request) => !allows(rules, request));
    if (missing)
      return { problem: `cannot ${missing.verb} ${missing.resource} ${where}`, remedy: deploy };
    const problem = `lacks the role ${grants[grant]?.clusterRole} ${where}`;
    return lacksRole ? { problem, remedy: `check that the role exists, and ${deploy}` } : [];
  });
  return [...routes, ...gaps];
}

function covers(
  wanted: Rights,
  { clusterRole, rules, namespaces: [namespace] = [] }: Rights,
): boolean {
  if (namespace ? !wanted.namespaces?.includes(namespace) : !wanted.clusterWide) return false;
  if (!rules || !wanted.rules) return !rules && wanted.clusterRole === clusterRole;
  const own = wanted.rules;
  // A request with no name stands for every object here, which a rule with names does not cover.
  return rules
    .flatMap(requestsOf)
    .every((request) => allows(own, { ...request, name: request.name ?? "" }));
}

/** The deployed bindings that give more than the file does by now. */
export function withdrawnRights(
  { facts, recorded }: Thing<"token">,
  { deploy }: Advice,
): Finding[] {
  return recorded
    .flatMap((each) => each.facts.grants ?? [])
    .filter((deployed) => !facts.grants.some((wanted) => covers(wanted, deployed)))
    .map(({ clusterRole, namespaces }) => ({
      problem: `still has ${clusterRole ? `the role ${clusterRole}` : "its former rules"} ${namespaces ? `in ${namespaces.join()}` : "cluster-wide"}`,
      remedy: deploy,
      fromRecord: true,
    }));
}
