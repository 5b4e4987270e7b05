import { createHash } from "node:crypto";
import { stringify } from "yaml";
import { tempFolder } from "./synth";

const namespace = "pepr-system";
const RBAC = "rbac.authorization.k8s.io";

const object = (apiVersion, kind, metadata, rest = {}) => ({ apiVersion, kind, metadata, ...rest });

function role(kind, metadata, rules) {
  const { name } = metadata;
  return [
    object(`${RBAC}/v1`, kind, metadata, { rules }),
    object(
      `${RBAC}/v1`,
      `${kind}Binding`,
      { ...metadata },
      {
        roleRef: { apiGroup: RBAC, kind, name },
        subjects: [{ kind: "ServiceAccount", name, namespace }],
      },
    ),
  ];
}

function server(uuid, controller, hash, userId) {
  const isWatcher = controller === "watcher";
  const name = `pepr-${uuid}${isWatcher ? "-watcher" : ""}`;
  const labels = { app: name, "pepr.dev/controller": controller };
  const ids = { runAsUser: userId, runAsGroup: userId, runAsNonRoot: true };
  const probe = {
    httpGet: { path: "/healthz", port: 3000, scheme: "HTTPS" },
    initialDelaySeconds: 10,
  };
  const mounts = [
    ["tls-certs", "tls", "/etc/certs"],
    ...(isWatcher ? [] : [["api-path", "api-path", "/app/api-path"]]),
    ["module", "module", "/app/load"],
  ];
  const container = {
    name: "server",
    image: "pepr:1.1.4",
    imagePullPolicy: "IfNotPresent",
    args: ["controller.js", hash],
    env: [{ name: "A", value: "b" }],
    resources: {},
    ports: [{ containerPort: 3000 }],
    readinessProbe: probe,
    livenessProbe: probe,
    securityContext: { ...ids, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: mounts.map(([name, , mountPath]) => ({ name, mountPath, readOnly: true })),
  };
  const template = {
    metadata: { labels, annotations: { buildTimestamp: "1700000000000" } },
    spec: {
      serviceAccountName: `pepr-${uuid}`,
      securityContext: { ...ids, fsGroup: userId },
      containers: [container],
      volumes: mounts.map(([name, end]) => ({
        name,
        secret: { secretName: `pepr-${uuid}-${end}` },
      })),
    },
  };
  const metadata = {
    name,
    namespace,
    labels: { ...labels, "pepr.dev/uuid": uuid },
    annotations: { "pepr.dev/description": "A demo" },
  };
  const count = isWatcher ? { replicas: 1, strategy: { type: "Recreate" } } : { replicas: 2 };
  return [
    object("apps/v1", "Deployment", metadata, {
      spec: { ...count, selector: { matchLabels: labels }, template },
    }),
    object(
      "v1",
      "Service",
      { name, namespace, labels: { "pepr.dev/controller": controller } },
      {
        spec: { selector: labels, ports: [{ port: 443, targetPort: 3000 }] },
      },
    ),
  ];
}

function configuration(name, additional) {
  const hook = (failurePolicy, operator, values) => ({
    name: `${name}.pepr.dev`,
    admissionReviewVersions: ["v1", "v1beta1"],
    clientConfig: {
      caBundle: "Y2E=",
      service: { name, namespace, path: "/mutate/pepr-s-own-path" },
    },
    failurePolicy,
    matchPolicy: "Equivalent",
    sideEffects: "None",
    timeoutSeconds: 10,
    namespaceSelector: {
      matchExpressions: [{ key: "kubernetes.io/metadata.name", operator, values }],
    },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
  });
  const skipped = ["kube-system", namespace, "legacy", ...additional.map((each) => each.namespace)];
  const webhooks = [
    hook("Ignore", "NotIn", skipped),
    ...additional.map((each) => hook(each.failurePolicy, "In", [each.namespace])),
  ];
  return object(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration",
    { name },
    { webhooks },
  );
}

/**
 * A folder in the shape of `pepr build`'s. The live tests use the real one. `edit` may change the
 * manifest's objects before they are written.
 */
export function peprDist({
  uuid = "demo",
  code = "// code",
  watcher = true,
  admission = true,
  built = code,
  additionalWebhooks = [],
  namespaceLabels = undefined,
  userId = 65532,
  edit = (objects) => objects,
} = {}) {
  const name = `pepr-${uuid}`;
  const hash = createHash("sha256").update(built).digest("hex");
  const store = {
    apiGroups: ["pepr.dev"],
    resources: ["peprstores"],
    resourceNames: [""],
    verbs: ["create", "get", "patch", "watch"],
  };
  const objects = [
    object("v1", "Namespace", { name: namespace, labels: namespaceLabels }),
    ...role("ClusterRole", { name }, [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }]),
    object("v1", "ServiceAccount", { name, namespace }),
    ...["api-path", "tls", "module"].map((end) =>
      object(
        "v1",
        "Secret",
        { name: `${name}-${end}`, namespace },
        {
          type: end === "tls" ? "kubernetes.io/tls" : "Opaque",
          data: { value: "pepr-s-own-key" },
        },
      ),
    ),
    ...role("Role", { name: `${name}-store`, namespace }, [store]),
    ...(watcher ? server(uuid, "watcher", hash, userId) : []),
    ...(admission
      ? [...server(uuid, "admission", hash, userId), configuration(name, additionalWebhooks)]
      : []),
  ];
  // Through JSON, so that no two places share a value.
  const copies = JSON.parse(JSON.stringify(objects));
  edit(copies);
  const manifest = copies.map((each) => stringify(each)).join("---\n");
  return tempFolder({ [`${name}.js`]: code, [`pepr-module-${uuid}.yaml`]: manifest });
}
