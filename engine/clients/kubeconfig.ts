/** A kubeconfig with one context. */
export function kubeconfigFor(cluster: object, user: object): string {
  const name = "keyturn";
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}
