import { waitFor } from "../../engine/clients/wait";
import { RBAC_API } from "../../engine/kinds/token/rbac";

/** Ways to change a real object. Each takes the servers, and the object's attributes in the state. */

const pluralOf = (type) => `${type.replace(/^kubernetes_|_v1$|_/g, "")}s`;

function pathOf({ type, metadata: [{ name, namespace }] }) {
  const within = namespace ? `/namespaces/${namespace}` : "";
  return `${type.includes("role") ? RBAC_API : "/api/v1"}${within}/${pluralOf(type)}/${name}`;
}

async function accepted(reply) {
  const { status, body } = await reply;
  if (status >= 300) throw new Error(`the drift was refused: ${JSON.stringify(body)}`);
}

export const patch =
  (change) =>
  async ({ cluster }, object) => {
    const path = pathOf(object);
    const body = typeof change === "function" ? change(await cluster.get(path)) : change;
    await accepted(cluster.request("PATCH", path, body));
  };

export async function remove({ cluster }, object) {
  const path = pathOf(object);
  await accepted(cluster.request("DELETE", path));
  await waitFor("its end", async () => (await cluster.request("GET", path)).status === 404, 30);
}

/** For what cannot be changed in place. */
const remake =
  (change = () => ({})) =>
  async (live, object) => {
    const path = pathOf(object);
    const old = await live.cluster.get(path);
    await remove(live, object);
    const { uid, resourceVersion, ...metadata } = old.metadata;
    const { metadata: more, ...rest } = change(old);
    const body = { ...old, ...rest, metadata: { ...metadata, ...more } };
    await accepted(live.cluster.request("POST", path.replace(/\/[^/]+$/, ""), body));
  };

const MANAGED_BY = "app.kubernetes.io/managed-by";
export const label = (key, value) => patch({ metadata: { labels: { [key]: value } } });
export const annotate = (key, value) => patch({ metadata: { annotations: { [key]: value } } });

const ANY_OBJECT = [
  label("team", ""),
  label(MANAGED_BY, "helm"),
  label(MANAGED_BY, null),
  annotate("app.kubernetes.io/part-of", "shop"),
  remake(),
  remove,
];

const rule = (change) =>
  patch(({ rules: [first, ...rest] }) => ({ rules: [{ ...first, ...change }, ...rest] }));
const ROLE = [
  ...ANY_OBJECT,
  rule({ verbs: ["get", "delete"] }),
  rule({ resources: ["secrets"] }),
  rule({ apiGroups: ["apps"] }),
  rule({ resourceNames: ["one"] }),
  patch(({ rules }) => ({ rules: [...rules, rules[0]] })),
  patch(({ rules }) => ({ rules: rules.reverse() })),
  patch({ rules: null }),
];

const subject = (change) =>
  patch(({ subjects }) => ({ subjects: [{ ...subjects[0], ...change }] }));
const BINDING = [
  ...ANY_OBJECT,
  subject({ name: "mallory" }),
  subject({ namespace: "default" }),
  patch(({ subjects }) => ({ subjects: [...subjects, { kind: "Group", name: "all" }] })),
  remake(({ roleRef }) => ({ roleRef: { ...roleRef, kind: "ClusterRole", name: "admin" } })),
  // These come in the last round, because the provider's update cannot undo them.
  patch({ subjects: null }),
  subject({ kind: "User", apiGroup: "rbac.authorization.k8s.io", namespace: undefined }),
];

const entryUrl = ({ id }, section) =>
  `/v1/${id.replace(/^secret\/(data\/)?/, `secret/${section}/`)}`;
export const inVault =
  (method, section, body = undefined) =>
  ({ vault }, entry) =>
    accepted(vault.api.request(method, entryUrl(entry, section), { body }));
export const rewrite = (change) => async (live, entry) => {
  const { body } = await live.vault.api.request("GET", entryUrl(entry, "data"));
  await inVault("POST", "data", { data: { ...body.data.data, ...change } })(live, entry);
};

/** For each type that a holder has, a drift in every field that its provider reads. */
export const DRIFTS = {
  kubernetes_service_account_v1: [
    ...ANY_OBJECT,
    annotate("keyturn.dev/version", "7"),
    annotate("keyturn.dev/version", null),
    patch({ automountServiceAccountToken: true }),
    patch({ imagePullSecrets: [{ name: "registry" }] }),
    patch({ secrets: [{ name: "other" }] }),
    patch({ metadata: { generateName: "other-" } }),
  ],
  kubernetes_secret_v1: [
    ...ANY_OBJECT,
    annotate("kubernetes.io/service-account.uid", null),
    patch({ data: { token: btoa("another") } }),
    patch({ metadata: { generateName: "other-" } }),
    patch({ immutable: true }),
    remake(() => ({ type: "Opaque" })),
  ],
  kubernetes_config_map_v1: [
    ...ANY_OBJECT,
    patch({ data: { stamp: "another" } }),
    // The token is due for renewal.
    patch({ data: { delivered_at: "2020-01-01T00:00:00Z" } }),
    patch({ data: { delivered_at: "yesterday" } }),
    patch({ data: { more: "1" } }),
    patch({ binaryData: { more: btoa("1") } }),
    patch({ immutable: true }),
  ],
  kubernetes_role_v1: ROLE,
  kubernetes_cluster_role_v1: [
    ...ROLE,
    patch(({ rules }) => ({ rules: [rules[0], { nonResourceURLs: ["/x"], verbs: ["get"] }] })),
    patch({ aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "b" } }] } }),
  ],
  kubernetes_role_binding_v1: BINDING,
  kubernetes_cluster_role_binding_v1: BINDING,
  vault_generic_secret: [
    ...["token", "kubeconfig", "server", "ca_data", "more"].map((key) => rewrite({ [key]: "x" })),
    rewrite({ token: undefined }),
    inVault("DELETE", "data"),
    inVault("DELETE", "metadata"),
  ],
  vault_kv_secret_v2: [inVault("DELETE", "metadata")],
};
