import { toYaml } from "../core/expression";
import type { Expression } from "../core/expression";
import { ADMIN } from "./layout";
import type { Holder } from "./layout";

export interface ClusterIdentity {
  /** The Vault folder: no two clusters share one, so merged kubeconfigs never collide. */
  readonly name: string;
  readonly server: string;
  readonly caData: string;
  /** Their `endpointDigest`, unless one is a token. */
  readonly digest?: string;
}

/** The contents of a holder's Vault entry. */
export function entryFields(
  cluster: ClusterIdentity,
  holder: Holder,
  token?: Expression,
): Record<string, unknown> {
  const { server, caData } = cluster;
  const user = `${holder.username}@${cluster.name}`;
  const contextName = holder.contextName ?? user;
  const context = { cluster: cluster.name, user, namespace: holder.namespaces?.[0] };
  const kubeconfig = toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: cluster.name, cluster: { server, "certificate-authority-data": caData } }],
    users: [{ name: user, user: { token } }],
    contexts: [{ name: contextName, context }],
    "current-context": contextName,
  });
  const username = holder.key === ADMIN ? holder.username : undefined;
  return { kubeconfig, token, server, ca_data: caData, username };
}
