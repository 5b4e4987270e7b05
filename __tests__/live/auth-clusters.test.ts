import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { startEks } from "../../sandbox/servers/eks";
import { verifyEksToken } from "../../sandbox/servers/eks-verifier";
import { serve } from "../../sandbox/servers/http";
import { startTokenReview } from "../../sandbox/servers/token-review";
import { install } from "../../sandbox/toolsets";
import { KEYTURN_AUTH, Workspace } from "../../sandbox/workspace";
import { secretKeyIn } from "../support/aws";
import { applyAndSettle, editor, useSandbox } from "../support/live";

const GOOGLE_TOKEN = "ya29.stand-in";
const SCOPES = ["cloud-platform", "userinfo.email"].map(
  (s) => `https://www.googleapis.com/auth/${s}`,
);
const roleArn = "arn:aws:iam::123456789012:role/platform";
const seen = { signedIn: [], scopes: [] };

/** Google's token exchange and its metadata server. */
function google({ url }, body) {
  const asked = new URLSearchParams(body || url.split("?")[1]);
  if (url.includes("token"))
    seen.scopes.push((asked.get("scope") ?? asked.get("scopes")).split(/[ ,]/));
  const token = { access_token: GOOGLE_TOKEN, token_type: "Bearer", expires_in: 600 };
  return { headers: { "metadata-flavor": "Google" }, body: token };
}

const live = useSandbox(async (sandbox) => {
  const moto = await sandbox.startMoto();
  const secretOf = (key) => secretKeyIn(moto, key);
  const flags = await startTokenReview(sandbox, async (token) => {
    const user = token === GOOGLE_TOKEN ? "google" : await verifyEksToken(token, "prod", secretOf);
    seen.signedIn.push(user);
    return user;
  });
  const [cluster, vault] = await Promise.all([
    sandbox.startKubernetes({ flags }),
    sandbox.startVault(),
  ]);

  await startEks(sandbox, cluster);
  const googleUrl = await serve(sandbox, google);
  const adc = join(sandbox.dir, "adc.json");
  writeFileSync(`${adc}.subject`, "outside-identity");
  writeFileSync(
    adc,
    JSON.stringify({
      type: "external_account",
      audience: "pool",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${googleUrl}/token`,
      credential_source: { file: `${adc}.subject` },
    }),
  );
  return { cluster, vault, adc, googleUrl };
});

beforeEach(() => Object.assign(seen, { signedIn: [], scopes: [] }));

async function kubectlAs(clusterName) {
  const file = join(live.sandbox.folder("kube"), "config");
  const aws = join(await install("aws-tools"), "bin", "aws");
  const line = `eks update-kubeconfig --region eu-west-1 --role-arn ${roleArn} --name ${clusterName}`;
  await live.sandbox.exec(aws, [...line.split(" "), "--kubeconfig", file]);
  const config = parse(readFileSync(file, "utf8"));
  config.users[0].user.exec.command = KEYTURN_AUTH;
  writeFileSync(file, stringify(config));
  return live.sandbox.exec("kubectl", ["--kubeconfig", file, "auth", "whoami"]);
}

test("the aws CLI's kubeconfig works with only the command changed", async () => {
  expect((await kubectlAs("prod")).stdout).toMatch(/Username\s+ASIA/);
});

test("a token for another cluster gets 401", async () => {
  await expect(kubectlAs("staging")).rejects.toThrow("Unauthorized");
  expect(seen.signedIn).toEqual([]);
});

async function deployAccess(name, kind, env = {}) {
  const access = {
    cloudAccount: "retail",
    requesterId: name,
    createNamespaces: [name],
    users: { alice: editor() },
  };
  const config = { name, clusters: { prod: { ...kind, access } } };
  const terraform = await new Workspace(live.sandbox, env).synth("prod-access", config);
  await terraform.changes();
  const plan = (await terraform.raw(["show", "-json", "tfplan"])).stdout;
  await applyAndSettle(terraform, ["tfplan"]);
  expect(plan + (await terraform.run(["state", "pull"]))).not.toMatch(/k8s-aws-v1|ya29/);
}

test("Terraform reaches an EKS cluster through the plugin, in the given role", async () => {
  const eks = { name: "prod", region: "eu-west-1", roleArn, accountId: "123456789012" };
  await deployAccess("on-eks", { eks });
  const entry = await live.vault.read("secret/aws/retail/on-eks/alice");
  expect([entry.server, await live.cluster.signIn(entry.token)]).toEqual([
    live.cluster.server,
    200,
  ]);
  expect(new Set(seen.signedIn.map((key) => key.slice(0, 4)))).toEqual(new Set(["ASIA"]));
});

test("Terraform reaches a GKE cluster through the plugin", async () => {
  const gke = { endpoint: new URL(live.cluster.server).host, caData: live.cluster.caData };
  await deployAccess("on-gke", { gke }, { GOOGLE_APPLICATION_CREDENTIALS: live.adc });
  const { token } = await live.vault.read("secret/kubernetes/retail/on-gke/alice");
  expect(await live.cluster.signIn(token)).toBe(200);
  expect([seen.signedIn[0], seen.scopes[0]]).toEqual(["google", SCOPES]);
});

test("on Compute Engine, the token has both scopes and expires before Google's does", async () => {
  const env = {
    GCE_METADATA_HOST: new URL(live.googleUrl).host,
    METADATA_SERVER_DETECTION: "assume-present",
  };
  const { status } = JSON.parse((await live.sandbox.exec(KEYTURN_AUTH, ["gcp"], { env })).stdout);
  expect([status.token, seen.scopes]).toEqual([GOOGLE_TOKEN, [SCOPES]]);
  expect(Date.parse(status.expirationTimestamp)).toBeLessThan(Date.now() + 541_000);
});
