import { createHash } from "node:crypto";
import { stringify } from "yaml";
import { tempFolder } from "./synth";

/** A folder in the shape of `pepr build`'s. The live tests use the real one. */
export function peprDist({
  uuid = "demo",
  code = "// code",
  watcher = true,
  admission = true,
  built = code,
} = {}) {
  const name = `pepr-${uuid}`;
  const args = ["controller.js", createHash("sha256").update(built).digest("hex")];
  const deployment = (app) => {
    const container = {
      name: "server",
      image: "pepr:1.1.4",
      args,
      env: [{ name: "A", value: "b" }],
      resources: {},
    };
    const template = { metadata: { labels: { app } }, spec: { containers: [container] } };
    return { kind: "Deployment", metadata: { name: app }, spec: { template } };
  };
  const rules = [
    { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] },
  ];
  const hook = {
    rules,
    failurePolicy: "Ignore",
    namespaceSelector: { matchExpressions: [{ values: ["legacy"] }] },
  };
  const objects = [
    {
      kind: "ClusterRole",
      metadata: { name },
      rules: [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }],
    },
    { kind: "Secret", metadata: { name: `${name}-tls` }, data: { "tls.key": "pepr-s-own-key" } },
    watcher && deployment(`${name}-watcher`),
    admission && deployment(name),
    admission && { kind: "MutatingWebhookConfiguration", metadata: { name }, webhooks: [hook] },
  ];
  const manifest = objects
    .filter(Boolean)
    .map((object) => stringify(object))
    .join("---\n");
  return tempFolder({ [`${name}.js`]: code, [`pepr-module-${uuid}.yaml`]: manifest });
}
