import type { Holder } from "../../lib/access/layout";
import { allows, mayReachTokens, requestsOf, routeToTokens } from "../../lib/access/token-reach";
import type { ResourceRequest, Rules } from "../../lib/access/token-reach";
import type { TokenHolder } from "../../engine/clients/cluster";
import { Fault } from "./check";

const REVIEWS = "/apis/authorization.k8s.io/v1";

/** Where a right leads to others' tokens: at `home` directly, elsewhere by way of an account there. */
export interface GuardedNamespaces {
  readonly home: string;
  readonly privileged: string[];
}

async function review<T>(client: TokenHolder, kind: string, spec: object): Promise<T> {
  const { status, body } = await client.request<{ status: T }>("POST", `${REVIEWS}/${kind}`, {
    spec,
  });
  if (status !== 201) throw new Error(`the API server answered ${status} to ${kind}`);
  return body.status;
}

async function rulesIn(client: TokenHolder, namespace: string): Promise<Rules> {
  const found = await review<{ resourceRules?: Rules }>(client, "selfsubjectrulesreviews", {
    namespace,
  });
  return found.resourceRules ?? [];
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

function describe({ verb, resource }: ResourceRequest): string {
  return `${verb} ${resource}`;
}

function refuseRoute(rules: Rules, namespace: string): void {
  const route = routeToTokens(rules);
  if (!route) return;
  throw new Fault(
    `can ${describe(route)} in ${namespace}, and so reach others' tokens`,
    "delete the binding that allows it, then rotate every token with --all --revoke",
  );
}

/** Throws unless the holder has the rights in the file, and no way to others' tokens beyond them. */
export async function checkRights(
  client: TokenHolder,
  holder: Holder,
  { home, privileged }: GuardedNamespaces,
  deploy: string,
): Promise<void> {
  const atHome = await rulesIn(client, home);
  const reaches = mayReachTokens(holder, privileged);
  if (!(reaches && holder.clusterWide)) refuseRoute(atHome, home);
  for (const namespace of reaches ? [] : privileged) {
    refuseRoute(await rulesIn(client, namespace), namespace);
  }
  for (const namespace of holder.namespaces ?? [undefined]) {
    const rules = namespace ? await rulesIn(client, namespace) : atHome;
    const where = namespace ? `in ${namespace}` : "cluster-wide";
    const missing = holder.rules?.flatMap(requestsOf).find((request) => !allows(rules, request));
    if (missing) throw new Fault(`cannot ${describe(missing)} ${where}`, deploy);
    if (holder.clusterRole && !(await holdsRole(client, holder.clusterRole, rules, namespace))) {
      throw new Fault(
        `lacks the role ${holder.clusterRole} ${where}`,
        `check that the role exists, and ${deploy}`,
      );
    }
  }
}
