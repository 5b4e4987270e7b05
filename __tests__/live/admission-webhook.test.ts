import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { ADMITTED_LABEL, AdmittingServers } from "../../sandbox/pods/admitting-server";
import { Pods } from "../../sandbox/pods/pods";
import { Workspace } from "../../sandbox/workspace";
import { faults, finish, json, statuses } from "../support/commands";
import { kubeconfigWithRules } from "../support/limited-user";
import { applyAndSettle, useSandbox } from "../support/live";
import { registrations } from "../support/pepr";
import { requestLoop } from "../support/request-loop";

// The tests follow two webhooks through their life, so they depend on their order.
const live = useSandbox(async (sandbox) => {
  const servers = new AdmittingServers(sandbox);
  const pods = await Pods.start(sandbox, () => servers.runtime);
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await pods.cluster.request("POST", "/api/v1/namespaces", {
    metadata: { name: "strict", labels },
  });
  await pods.cluster.request("POST", "/api/v1/namespaces", { metadata: { name: "acme-access" } });
  const workspace = new Workspace(sandbox);
  copyFileSync(pods.cluster.kubeconfig, join(workspace.dir, "kubeconfig"));
  return { servers, pods, cluster: pods.cluster, workspace };
});

const STACK = "lab-webhooks";
const THEIRS = "/api/v1/namespaces/stamp/configmaps";
const kubeconfig = () => join(live.workspace.dir, "kubeconfig");
const everything = [
  {
    apiGroups: ["", "apps"],
    apiVersions: ["*"],
    resources: ["*"],
    operations: ["CREATE"],
    scope: "Namespaced",
  },
];
const webhooks = {
  stamp: {
    image: "stamp:1",
    args: ["--note=${x} %{y} $(HOME)"],
    env: { B: '"b"\\', A: "" },
    objectSelector: { matchExpressions: [{ key: "skip", operator: "DoesNotExist" }] },
    mutating: [{ path: "/mutate", rules: everything }],
  },
  guard: {
    image: "guard:1",
    namespace: "strict",
    createNamespace: false,
    port: 9443,
    healthPath: "/ready",
    preStop: ["sleep", "5"],
    allowFrom: [{ cidr: "10.0.0.0/16" }, { namespace: "kube-system", podLabels: { app: "agent" } }],
    rbac: [{ apiGroups: [""], resources: ["namespaces"], verbs: ["get"] }],
    validating: [{ path: "/validate", rules: everything, timeoutSeconds: 2 }],
  },
};
const config = () => ({
  name: "acme",
  clusters: { lab: { kubeconfig: { path: kubeconfig() }, webhooks } },
});
const synth = () => live.workspace.synth(STACK, config());
const podNames = (namespace) =>
  live.pods
    .in(namespace)
    .map(({ metadata }) => metadata.name)
    .sort();

async function create(namespace = "default", labels = {}) {
  const url = `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`;
  const { status, body } = await live.cluster.request("POST", url, {
    metadata: { name: "c", labels },
  });
  if (status !== 201) return body.message;
  return body.metadata.labels?.[ADMITTED_LABEL] ? "mutated" : "plain";
}

test("webhooks are registered only once their pods are ready", async () => {
  live.pods.paused = true;
  const apply = applyAndSettle(await synth());
  await waitFor("pods", async () => (await live.cluster.get("/api/v1/pods")).items.length === 4);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect(await registrations(live.cluster)).toEqual([]);
  live.pods.paused = false;
  await apply;

  expect([await create(), await create("default", { skip: "yes" })]).toEqual(["mutated", "plain"]);
  const [{ args, env }] = live.pods.in("stamp")[0].spec.containers;
  expect([args, env]).toEqual([
    ["--note=${x} %{y} $$(HOME)"],
    [{ name: "A" }, { name: "B", value: '"b"\\' }],
  ]);
  const policy = await live.cluster.get(
    "/apis/networking.k8s.io/v1/namespaces/stamp/networkpolicies/stamp",
  );
  expect(policy.spec.ingress).toEqual([{ ports: [{ port: 8443, protocol: "TCP" }] }]);
  expect(await faults(live.workspace)).toEqual({});
});

test("dead webhooks fail closed, and block neither each other nor a revocation", async () => {
  live.pods.paused = true;
  for (const namespace of ["stamp", "strict"]) {
    await live.cluster.request("DELETE", `/api/v1/namespaces/${namespace}/pods`);
  }
  await waitFor("a refusal", async () => (await create()).includes("failed calling webhook"));
  for (const namespace of ["kube-system", "kube-node-lease", "acme-access", "stamp", "strict"]) {
    expect(await create(namespace)).toBe("plain");
  }
  live.pods.paused = false;
  await waitFor("new pods", () => podNames("stamp").length + podNames("strict").length === 4);
});

test("keyturn rotate rolls one webhook with no failed request, and stops at other edits", async () => {
  const { workspace } = live;
  const loop = requestLoop(async () => (await create()).replace("mutated", ""));
  const [stamp, guard] = [podNames("stamp"), podNames("strict")];
  try {
    webhooks.guard.image = "guard:2";
    workspace.write(config());
    const blocked = await json(workspace, `rotate ${STACK} guard --apply --yes`);
    expect(blocked).toMatchObject({
      exitCode: 1,
      fileWritten: false,
      error: expect.stringContaining("deployment"),
    });

    for (const flags of ["", " --ca"]) {
      expect(await json(workspace, `rotate ${STACK} stamp --apply --yes${flags}`)).toMatchObject({
        exitCode: 0,
      });
      expect(await loop.failuresSoFar()).toEqual([]);
    }
  } finally {
    await loop.stop();
  }
  expect(podNames("strict")).toEqual(guard);
  expect(podNames("stamp").filter((name) => stamp.includes(name))).toEqual([]);
  const { rows } = await json(workspace, "status");
  expect(rows.slice(0, 2)).toMatchObject([
    { name: "stamp", kind: "certificate", deployedVersion: 2, status: "ok" },
    { name: "stamp", kind: "ca", deployedVersion: 2, status: "ok" },
  ]);
  expect((await json(workspace, "status --expiring-within 366d")).exitCode).toBe(1);
  Object.assign(webhooks.stamp, { certificateVersion: 2, caVersion: 2 });
});

/** Runs the work while the project's kubeconfig can read everything, and change nothing. */
async function whileReadOnly(work) {
  const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] }];
  const admin = readFileSync(kubeconfig(), "utf8");
  writeFileSync(kubeconfig(), await kubeconfigWithRules(live.cluster, "reader", rules));
  return work().finally(() => writeFileSync(kubeconfig(), admin));
}

test("a CA that never reached the cluster does not pass for deployed", async () => {
  const { workspace } = live;
  const rotate = (flags) => json(workspace, `rotate ${STACK} stamp --apply --yes${flags}`);
  const stale = workspace.read();
  const { exitCode, next } = await whileReadOnly(() => rotate(" --ca"));
  expect(exitCode).toBe(1);
  expect(await statuses(workspace)).toEqual([
    "stamp pending",
    "stamp pending",
    "guard ok",
    "guard ok",
  ]);
  expect(await faults(workspace)).toEqual({
    stamp: `is at caVersion 2 in the cluster, and 3 in the file: run keyturn deploy ${STACK}`,
  });
  expect(await rotate(" --ca")).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining("--resume"),
  });
  expect((await finish(workspace, next)).exitCode).toBe(0);
  expect([await faults(workspace), await create()]).toEqual([{}, "mutated"]);
  webhooks.stamp.caVersion = 3;

  // Nor does a new certificate take the CA along, backwards or forwards.
  workspace.write(stale);
  expect((await faults(workspace)).stamp).toContain(": pull");
  expect(await rotate("")).toMatchObject({
    fileWritten: false,
    error: expect.stringContaining("caVersion goes from 3 to 2"),
    behindOn: ["stamp"],
    next: `keyturn rotate ${STACK} stamp --apply`,
  });
  workspace.write(stale.replace("caVersion: 2", "caVersion: 4"));
  expect((await rotate("")).next).toMatch(/^keyturn deploy/);
  workspace.write(config());
});

test("verify catches a wrong bundle, a foreign certificate and a missing registration", async () => {
  const { cluster, workspace } = live;
  const [mutating, validating] = await registrations(cluster);
  const base = "/apis/admissionregistration.k8s.io/v1";
  mutating.webhooks[0].clientConfig.caBundle = validating.webhooks[0].clientConfig.caBundle;
  await cluster.request("PATCH", `${base}/mutatingwebhookconfigurations/stamp`, mutating);
  await cluster.request("DELETE", `${base}/validatingwebhookconfigurations/guard`);
  expect(await faults(workspace)).toEqual({
    stamp: expect.stringContaining(
      `does not chain to the registered CA bundle: run keyturn deploy ${STACK}`,
    ),
    guard: expect.stringContaining("ValidatingWebhookConfiguration guard is missing"),
  });
  const { data } = await cluster.get("/api/v1/namespaces/stamp/secrets/stamp-tls");
  await cluster.request("PATCH", "/api/v1/namespaces/strict/secrets/guard-tls", { data });
  expect((await faults(workspace)).guard).toContain("does not cover guard.strict.svc");

  await cluster.request("DELETE", "/api/v1/namespaces/stamp/services/stamp");
  expect((await faults(workspace)).stamp).toContain("the Service stamp/stamp is missing");

  mutating.webhooks[0].clientConfig.service.name = "other";
  await cluster.request("PATCH", `${base}/mutatingwebhookconfigurations/stamp`, {
    webhooks: mutating.webhooks,
  });
  expect((await faults(workspace)).stamp).toContain("calls another address");

  const stamp = podNames("stamp");
  Object.assign(webhooks.stamp, { ignoreNamespaces: ["other"], timeoutSeconds: 5 });
  await applyAndSettle(await synth());
  expect([await faults(workspace), podNames("stamp")]).toEqual([{}, stamp]);
});

test("a webhook can move to another namespace, and the old one stays", async () => {
  await live.cluster.request("POST", THEIRS, { metadata: { name: "theirs" } });
  delete webhooks.guard;
  Object.assign(webhooks.stamp, { namespace: "moved", ignoreNamespaces: ["stamp"] });
  await applyAndSettle(await synth());
  expect([await create(), podNames("moved").length]).toEqual(["mutated", 2]);
  expect((await live.cluster.get("/api/v1/namespaces/stamp")).status.phase).toBe("Active");
});

test("a webhook can come back to a namespace, but takes none that its stack did not make", async () => {
  const { cluster, workspace } = live;
  const [ours, marks] = [{ "app.kubernetes.io/managed-by": "keyturn" }, "keyturn.dev/created-by"];
  for (const metadata of [
    { name: "foreign" },
    { name: "rival", labels: ours, annotations: { [marks]: "rival/lab-webhooks" } },
    { name: "unsigned", labels: ours },
  ]) {
    await cluster.request("POST", "/api/v1/namespaces", { metadata });
  }
  const visit = (namespaces) => {
    const visitors = namespaces.map((name) => [
      `in-${name}`,
      { ...webhooks.stamp, namespace: name },
    ]);
    const visited = config();
    visited.clusters.lab.webhooks = { ...webhooks, ...Object.fromEntries(visitors) };
    return workspace.synth(STACK, visited);
  };
  const all = ["foreign", "missing", "rival", "stamp", "unsigned"];
  await visit(all);
  await visit([]);
  const created = (await (await visit(all)).changes())
    .filter(({ type, action }) => type === "kubernetes_namespace_v1" && action === "create")
    .map(({ address }) => address.split("_").at(-1));
  expect(created).toEqual(["foreign", "missing", "rival"]);

  await applyAndSettle(await visit(["stamp"]));
  expect((await cluster.request("GET", `${THEIRS}/theirs`)).status).toBe(200);
  const { annotations } = (await cluster.get("/api/v1/namespaces/stamp")).metadata;
  expect(annotations[marks]).toBe("acme/lab-webhooks");
});

test("a webhook can be deployed without waiting", async () => {
  live.pods.paused = true;
  webhooks.eager = {
    image: "eager:1",
    namespace: "moved",
    wait: false,
    mutating: webhooks.stamp.mutating,
  };
  await applyAndSettle(await synth());
  expect(await registrations(live.cluster)).toHaveLength(2);
});

test("keyturn remove takes them away, though one is dead, and keeps what the file says", async () => {
  webhooks.stamp.createNamespace = webhooks.eager.createNamespace = false;
  live.workspace.write(config());
  expect(await json(live.workspace, `remove ${STACK} --yes`)).toMatchObject({
    exitCode: 0,
    destroyed: [STACK],
    kept: ["namespace moved, as the file says"],
  });
  expect((await live.cluster.get("/api/v1/namespaces/moved")).status.phase).toBe("Active");
  expect([await registrations(live.cluster), await create()]).toEqual([[], "plain"]);
  expect((await live.cluster.get("/api/v1/namespaces/strict")).status.phase).toBe("Active");
  expect(live.workspace.read()).not.toContain("webhooks");
});
