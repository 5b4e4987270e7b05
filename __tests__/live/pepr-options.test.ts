import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { peprRuntime } from "../../sandbox/pods/pepr-runtime";
import { Pods } from "../../sandbox/pods/pods";
import { applyAndSettle, useSandbox } from "../support/live";
import {
  createConfigMap,
  expectPolicy,
  forbidden,
  PEPR_MODULES,
  peprProject,
} from "../support/pepr";
import { peprDist } from "../support/pepr-dist";

// The tests change one module's package.json step by step, so they depend on their order.
const live = useSandbox(async (sandbox) => {
  const pods = await Pods.start(sandbox, (cluster) => peprRuntime(sandbox, cluster, PEPR_MODULES));
  await pods.cluster.request("POST", "/api/v1/namespaces", { metadata: { name: "strict" } });
  return { pods, cluster: pods.cluster, project: await peprProject(sandbox, pods.cluster) };
});

const NAMESPACE = "/api/v1/namespaces/pepr-system";
const synth = (others = {}) =>
  live.project.workspace.synth("lab-webhooks", live.project.config({}, others));

async function rebuild(change) {
  const file = join(live.project.folder, "package.json");
  const module = JSON.parse(readFileSync(file, "utf8"));
  change(module);
  writeFileSync(file, JSON.stringify(module));
  await live.project.build();
}

/** Less those that Kubernetes and keyturn put on every namespace. */
async function labels() {
  const all = Object.entries((await live.cluster.get(NAMESPACE)).metadata.labels);
  return Object.fromEntries(all.filter(([key]) => !key.includes("kubernetes.io/")));
}

test("options that are added after the first deploy arrive, and replace only the code", async () => {
  await applyAndSettle(await synth());
  const namespace = await live.cluster.get(NAMESPACE);
  namespace.metadata.labels.platform = "theirs";
  await live.cluster.request("PUT", NAMESPACE, namespace);

  const rule = { apiGroups: [""], resources: ["pods"], resourceNames: ["one"], verbs: ["get"] };
  await rebuild((module) => {
    module.description = "";
    module.scripts.build += " --custom-image registry.example.com/private/pepr:latest -P pull";
    Object.assign(module.pepr, {
      onError: "ignore",
      additionalWebhooks: [{ namespace: "strict", failurePolicy: "Fail" }],
      customLabels: { namespace: { "pepr.dev": "", mesh: "on" } },
      rbac: [rule, { nonResourceURLs: ["/metrics"], verbs: ["get"] }],
    });
  });
  const terraform = await synth();
  const notInPlace = (await terraform.changes()).filter(({ action }) => action !== "update");
  expect(notInPlace.map(({ type, action }) => `${type} ${action}`).sort()).toEqual([
    "kubernetes_labels create",
    "kubernetes_secret_v1 create,delete",
  ]);
  await applyAndSettle(terraform);

  expect(await labels()).toEqual({ "pepr.dev": "", mesh: "on", platform: "theirs" });
  const { metadata, spec } = await live.cluster.get(
    "/apis/apps/v1/namespaces/pepr-system/deployments/pepr-policy",
  );
  expect(metadata.labels["pepr.dev/uuid"]).toBe("policy");
  expect(spec.template.spec).toMatchObject({
    securityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 },
    imagePullSecrets: [{ name: "pull" }],
    containers: [{ imagePullPolicy: "IfNotPresent" }],
  });
  const { rules } = await live.cluster.get(
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/keyturn-webhook:pepr-policy",
  );
  expect(rules.slice(0, 2)).toEqual([rule, { nonResourceURLs: ["/metrics"], verbs: ["get"] }]);
});

test("the policy holds in an additional webhook's namespace, which alone fails closed", async () => {
  const { cluster } = live;
  await expectPolicy(cluster);
  expect(await forbidden(cluster, "strict")).toContain("a password belongs in a Secret");
  expect(await createConfigMap(cluster, "strict")).toBe("plain");

  await cluster.request("DELETE", `${NAMESPACE}/services/pepr-policy`);
  await waitFor("the outage", async () => (await forbidden(cluster, "shop")) === "plain", 30);
  expect(await createConfigMap(cluster, "strict")).toContain("failed calling webhook");
  await applyAndSettle(await synth());
});

test("a label stays until the last module that wants it drops it", async () => {
  const other = (namespaceLabels) => ({
    other: {
      pepr: peprDist({ uuid: "other", admission: false, namespaceLabels }),
      // No pods, since its code is not a module.
      dev: { host: "localhost", port: 3000 },
    },
  });
  await applyAndSettle(await synth(other({ mesh: "on", team: "a" })));
  await rebuild((module) => delete module.pepr.customLabels);
  await applyAndSettle(await synth(other({ mesh: "on", team: "b" })));
  expect(await labels()).toEqual({ mesh: "on", team: "b", platform: "theirs" });

  await applyAndSettle(await synth());
  expect(await labels()).toEqual({ platform: "theirs" });
});
