import { cpSync } from "node:fs";
import { join } from "node:path";
import { AdmittingServers } from "../../sandbox/pods/admitting-server";
import { Pods } from "../../sandbox/pods/pods";
import { startEks } from "../../sandbox/servers/eks";
import { hostedZone } from "./aws";
import { editor } from "./live";

/** One project with every kind of stack that the sandbox can deploy, and the servers for it. */

export const STACKS = ["lab-access", "lab-load-balancer", "lab-webhooks", "certificates"];
const REGISTRATIONS = "/apis/admissionregistration.k8s.io/v1";

/** Pepr's pods get their own runtime: the admitting server would overwrite the labels it is sent. */
export async function startServers(sandbox, peprRuntimeFor) {
  const servers = new AdmittingServers(sandbox);
  const runtime = (cluster) => (pod, files) =>
    (pod.metadata.namespace === "pepr-system" ? peprRuntimeFor(cluster) : servers.runtime)(
      pod,
      files,
    );
  const [pods, vault, moto] = await Promise.all([
    Pods.start(sandbox, runtime),
    sandbox.startVault(),
    sandbox.startMoto(),
  ]);
  await startEks(sandbox, pods.cluster);
  return { pods, cluster: pods.cluster, vault, moto, zone: await hostedZone(moto, "example.com") };
}

/** Copies in the files that the configuration names, apart from the Pepr module. */
export function addFiles({ dir }, cluster) {
  cpSync(join(__dirname, "..", "fixtures", "lb-chart"), join(dir, "chart"), { recursive: true });
  cpSync(cluster.kubeconfig, join(dir, "lab.kubeconfig"));
}

export function wholeConfig(policy) {
  const creations = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"] };
  const lab = {
    eks: { name: "lab", region: "eu-west-1" },
    kubeconfig: { path: "lab.kubeconfig" },
    access: {
      cloudAccount: "retail",
      requesterId: "req-1",
      admin: { username: "renewer" },
      users: {
        alice: editor(),
        ci: editor({ rotation: "overlap", version: 2 }),
        audit: { clusterRole: "view", clusterWide: true, expiresAfter: "12h" },
        logs: {
          namespaces: ["default"],
          rules: [{ apiGroups: [""], resources: ["pods", "pods/log"], verbs: ["get", "list"] }],
        },
        ops: { clusterRole: "edit", clusterWide: true },
        // A name that looks as if it had a version in it.
        "ci-v9.x": editor({ clusterRole: "view" }),
      },
    },
    loadBalancerController: { chart: "./chart", createOidcProvider: true },
    webhooks: {
      guard: {
        image: "registry.example.com/guard:1.4",
        validating: [{ path: "/validate", rules: [{ ...creations, resources: ["limitranges"] }] }],
      },
      policy,
    },
  };
  return {
    name: "acme",
    clusters: { lab },
    zones: { "example.com": {} },
    certificates: {
      site: { domain: "example.com", regions: ["us-east-1", "eu-west-1"] },
      api: { domain: "api.example.com", regions: ["eu-west-1"] },
    },
  };
}

export const vaultPath = (user) => `secret/aws/retail/req-1/${user}`;

/** Each holder's entry, by path. */
export async function vaultEntries(vault, config) {
  const paths = ["admin", ...Object.keys(config.clusters.lab.access.users)].map(vaultPath);
  return Object.fromEntries(await Promise.all(paths.map(async (p) => [p, await vault.read(p)])));
}

/** The project's objects, as the API server lists them. Of the Secrets, the key pairs and API paths. */
export async function clusterObjects(cluster) {
  const list = async (url) => (await cluster.get(url)).items;
  // Kubernetes keeps many accounts of its own in kube-system.
  const isOurs = ({ metadata: { namespace, name } }) =>
    /^(.+-access|guard|pepr-system)$/.test(namespace) ||
    (namespace === "kube-system" && name.startsWith("aws-load-balancer"));
  const ours = async (kind) => (await list(`/api/v1/${kind}`)).filter(isOurs);
  return {
    serviceAccounts: await ours("serviceaccounts"),
    secrets: (await ours("secrets")).filter(({ metadata }) =>
      /-(tls|api-path)$/.test(metadata.name),
    ),
    services: await ours("services"),
    mutating: await list(`${REGISTRATIONS}/mutatingwebhookconfigurations`),
    validating: await list(`${REGISTRATIONS}/validatingwebhookconfigurations`),
  };
}
