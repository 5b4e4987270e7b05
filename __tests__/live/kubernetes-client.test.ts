import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { accessOfCluster, accessOfProvider } from "../../engine/clients/cluster-access";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";
import { Kubernetes } from "../../engine/clients/kubernetes";
import { startEks } from "../../sandbox/servers/eks";
import { verifyEksToken } from "../../sandbox/servers/eks-verifier";
import { startTokenReview } from "../../sandbox/servers/token-review";
import { secretKeyIn } from "../support/aws";
import { useSandbox } from "../support/live";
import { OVH_KEYS, ovhApi, selfSigned, useServers } from "../support/servers";
import { load, tempFolder } from "../support/synth";

const GOOGLE_TOKEN = "ya29.stand-in";
const NAMESPACE = "/api/v1/namespaces/default";
const servers = useServers();
const admin = selfSigned("/CN=certified/O=system:masters");
const signedIn = [];

const live = useSandbox(async (sandbox) => {
  const moto = await sandbox.startMoto();
  const secretOf = (key) => secretKeyIn(moto, key);
  const flags = await startTokenReview(sandbox, async (token) => {
    signedIn.push(
      token === GOOGLE_TOKEN ? "google" : await verifyEksToken(token, "prod", secretOf),
    );
    return signedIn.at(-1);
  });
  const cluster = await sandbox.startKubernetes({
    flags: [...flags, `--client-ca-file=${admin.certFile}`],
  });
  await startEks(sandbox, cluster);
  const own = { server: cluster.server, "certificate-authority-data": cluster.caData };
  return { cluster, own, root: { token: cluster.adminToken }, ca: atob(cluster.caData) };
});

/** The client for a cluster as keyturn.yaml gives it. */
function clientOf(settings, { files, env, kubeId } = {}) {
  const { lab } = load({ name: "acme", clusters: { lab: settings } }, files).settings.clusters;
  return new Kubernetes(
    accessOfCluster(lab, async () => kubeId),
    { ...live.sandbox.env, ...env },
  );
}

const withKubeconfig = (cluster, user, files = {}, more = {}) =>
  clientOf(
    { kubeconfig: { path: "config" }, ...more },
    { files: { config: kubeconfigFor(cluster, user), ...files } },
  );

const reaches = async (client) =>
  expect((await client.get(NAMESPACE)).metadata.name).toBe("default");

const printToken = () => ["-p", `JSON.stringify({ status: ${JSON.stringify(live.root)} })`];

test("a token lists more than a page, with or without the objects' data", async () => {
  const names = Array.from({ length: 520 }, (_, index) => `s${index}`);
  for (const name of names) {
    const secret = { metadata: { name, labels: { test: "paging" } }, stringData: { a: "b" } };
    await live.cluster.request("POST", `${NAMESPACE}/secrets`, secret);
  }
  const client = withKubeconfig(live.own, live.root);
  const bare = await client.list("/api/v1/secrets", {
    metadataOnly: true,
    labelSelector: "test=paging",
  });
  expect(bare.map(({ metadata }) => metadata.name)).toEqual(names.sort());
  expect(bare[0].data).toBeUndefined();
  const [whole] = await client.list("/api/v1/secrets", { fieldSelector: "metadata.name=s7" });
  expect(whole.data).toEqual({ a: btoa("b") });
  expect(await client.list("/api/v1/pods", { metadataOnly: true })).toEqual([]);
  expect(await client.get(`${NAMESPACE}/secrets/none`)).toBeUndefined();
});

test("a wrong token and an unknown CA are refused", async () => {
  await expect(reaches(withKubeconfig(live.own, { token: "wrong" }))).rejects.toThrow("401");
  const stranger = { ...live.own, "certificate-authority-data": btoa(admin.cert) };
  await expect(reaches(withKubeconfig(stranger, live.root))).rejects.toThrow("cannot be reached");
});

test("a client certificate and a CA in files beside the kubeconfig", () =>
  reaches(
    withKubeconfig(
      { server: live.cluster.server, "certificate-authority": "ca" },
      { "client-certificate": "cert", "client-key": "key" },
      { ca: live.ca, cert: admin.cert, key: admin.key },
    ),
  ));

test("an exec plugin on the PATH", () =>
  reaches(withKubeconfig(live.own, { exec: { command: "node", args: printToken() } })));

test.each(["httpProxy", "socksProxy"])("a %s, for the administrator and a holder", async (kind) => {
  const far = {
    ...live.own,
    server: "https://far.invalid",
    "tls-server-name": "kubernetes",
    "proxy-url": await servers[kind](live.cluster.server),
  };
  const client = withKubeconfig(far, live.root);
  await reaches(client);
  expect(await client.asHolder({ server: "https://127.0.0.1:9", ...live.root }).isAccepted()).toBe(
    true,
  );
  expect(await client.asHolder({ token: "wrong" }).isRefused()).toBe(true);
});

test("impersonation has the rights of the user and the groups", async () => {
  const alice = { ...live.root, as: "alice" };
  await expect(reaches(withKubeconfig(live.own, alice))).rejects.toThrow('User "alice" cannot get');
  await reaches(withKubeconfig(live.own, { ...alice, "as-groups": ["a", "system:masters"] }));
});

test("EKS, in the given role", async () => {
  const roleArn = "arn:aws:iam::123456789012:role/platform";
  await reaches(clientOf({ eks: { name: "prod", region: "eu-west-1", roleArn } }));
  expect(signedIn.at(-1)).toMatch(/^ASIA/);
});

test("a kubeconfig goes before the cloud, and a holder needs neither", async () => {
  const eks = { name: "other", region: "eu-west-1", profile: "missing" };
  await reaches(withKubeconfig(live.own, live.root, {}, { eks }));
  const entry = { server: live.cluster.server, ca_data: live.cluster.caData, ...live.root };
  expect(await clientOf({ eks }).asHolder(entry).isAccepted()).toBe(true);
  await expect(reaches(clientOf({ eks }))).rejects.toThrow('no AWS profile "missing"');
});

test("GKE", async () => {
  const body = { access_token: GOOGLE_TOKEN, token_type: "Bearer", expires_in: 600 };
  const dir = tempFolder({ subject: "outside-identity" });
  const account = {
    type: "external_account",
    audience: "pool",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: await servers.http(() => ({ body })),
    credential_source: { file: join(dir, "subject") },
  };
  const env = { GOOGLE_APPLICATION_CREDENTIALS: join(dir, "account.json") };
  writeFileSync(env.GOOGLE_APPLICATION_CREDENTIALS, JSON.stringify(account));
  const gke = { endpoint: new URL(live.cluster.server).host, caData: live.cluster.caData };
  await reaches(clientOf({ gke }, { env }));
  expect(signedIn.at(-1)).toBe("google");
});

test("OVH, for a cluster that was looked up or created", async () => {
  const user = { "client-certificate-data": btoa(admin.cert), "client-key-data": btoa(admin.key) };
  const endpoint = `${await servers.http(ovhApi(kubeconfigFor(live.own, user)))}/1.0`;
  const ovh = { endpoint, serviceName: "p" };
  await reaches(clientOf({ ovh: { ...ovh, kubeId: "k" } }, { env: OVH_KEYS }));
  const created = {
    ovh: { ...ovh, region: "GRA11", nodePools: { main: { flavor: "b3-8", minNodes: 1 } } },
  };
  await reaches(clientOf(created, { env: OVH_KEYS, kubeId: "k" }));
  await expect(reaches(clientOf(created))).rejects.toThrow("does not exist yet");
});

test("providers' blocks", async () => {
  const { server: host, kubeconfig } = live.cluster;
  const direct = { host, cluster_ca_certificate: live.ca };
  const exec = {
    api_version: "client.authentication.k8s.io/v1",
    command: "node",
    args: printToken(),
  };
  const proxy_url = await servers.httpProxy(host);
  const blocks = [
    [{ config_path: kubeconfig, config_context: "keyturn" }],
    [{ config_path: kubeconfig, insecure: true }],
    [{ ...direct, ...live.root }],
    [{ ...direct, client_certificate: admin.cert, client_key: admin.key }],
    [{ ...direct, exec: [exec] }],
    [{ ...direct, exec }],
    [{ ...direct, ...live.root, host: "far.invalid", tls_server_name: "kubernetes", proxy_url }],
    [undefined, { KUBE_HOST: host, KUBE_INSECURE: "true", KUBE_TOKEN: live.root.token }],
    [{ host: "${data.aws_eks_cluster.a.endpoint}" }, { KUBECONFIG: kubeconfig }],
  ];
  for (const [block, more] of blocks) {
    const env = { ...live.sandbox.env, ...more };
    await reaches(new Kubernetes(accessOfProvider(block, live.sandbox.dir, env), env));
  }
});
