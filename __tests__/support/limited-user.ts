import { readFileSync } from "node:fs";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";

/** The text of a kubeconfig that acts as a new user with only these rules, cluster-wide. */
export async function kubeconfigWithRules(cluster, name, rules) {
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const metadata = { name };
  await cluster.request("POST", `${rbac}/clusterroles`, { metadata, rules });
  await cluster.request("POST", `${rbac}/clusterrolebindings`, {
    metadata,
    roleRef: { kind: "ClusterRole", name },
    subjects: [{ kind: "User", name }],
  });
  const { clusters, users } = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
  return kubeconfigFor(clusters[0].cluster, { ...users[0].user, as: name });
}
