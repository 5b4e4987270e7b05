import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { GenericSecret } from "@cdktf/provider-vault/lib/generic-secret";
import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { TerraformVariable } from "cdktf";
import { join } from "node:path";
import { AdmissionWebhook, ScopedAccess, WebhookCertificate } from "../../lib";
import { Workspace } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { applyAndSettle, clusterAndVault, editor, ownApp, useSandbox } from "../support/live";

const live = useSandbox(clusterAndVault);
const rules = [
  { apiGroups: [""], apiVersions: ["v1"], resources: ["limitranges"], operations: ["CREATE"] },
];

/** The app's output folder, seen from a folder that has no keyturn.yaml. */
function commandsOn(terraform, env = {}) {
  const workspace = new Workspace(live.sandbox, env);
  const app = `--app ${join(terraform.dir, "..", "..")}`;
  const status = () => json(workspace, `status ${app}`);
  return {
    status,
    rows: async () =>
      (await status()).rows.map(({ name, kind, status }) => `${name} ${kind} ${status}`),
    faults: () => faults(workspace, app),
  };
}

function addProviders(stack, kubernetes) {
  new VaultProvider(stack, "vault");
  // The bindings pin a version that the sandbox does not have.
  stack.addOverride("terraform.required_providers.vault.version", "~> 5.6");
  return new KubernetesProvider(stack, "kubernetes", kubernetes);
}

test.concurrent("an app with plain settings is reached as its providers say", async () => {
  const { server, caData, kubeconfig } = live.cluster;
  const app = ownApp(live.sandbox);
  const synth = (users) =>
    app((stack) => {
      const kubernetes = addProviders(stack, { alias: "lab", configPath: kubeconfig });
      new TlsProvider(stack, "tls");
      const providers = { kubernetes };
      const place = { name: "plain", server, caData, cloudAccount: "a", requesterId: "plain" };
      new ScopedAccess(stack, "access", { ...place, users, providers });
      new AdmissionWebhook(stack, "guard", {
        image: "a",
        wait: false,
        validating: [{ path: "/", rules }],
        providers,
      });
      new WebhookCertificate(stack, "alone", { hosts: ["a.example.com"] });
      // The app's own, of the types that keyturn uses.
      new GenericSecret(stack, "mine", { path: "secret/mine", dataJson: '{"a":"b"}' });
      new PrivateKey(stack, "key", { algorithm: "ED25519" });
    });
  const terraform = synth({ alice: editor(), bob: editor() });
  const commands = commandsOn(terraform);
  expect((await commands.status()).rows).toEqual([{ stack: "own", status: "undeployed" }]);
  await applyAndSettle(terraform);
  const certificates = [
    "guard certificate pending",
    "guard ca ok",
    "alone certificate ok",
    "alone ca ok",
  ];
  expect(await commands.rows()).toEqual(["alice token ok", "bob token ok", ...certificates]);
  // This cluster runs no pods.
  expect(await commands.faults()).toEqual({ guard: expect.stringContaining("0 of 2 pods ready") });

  synth({ alice: editor({ version: 2 }) });
  await live.cluster.request("DELETE", "/api/v1/namespaces/guard/services/guard");
  expect(await commands.faults()).toEqual({
    alice: "is at version 1 in the cluster, and 2 in the file: run cdktf deploy own",
    bob: expect.stringContaining("is still deployed"),
    guard: expect.stringContaining("the Service guard/guard is missing"),
  });
});

test.concurrent("what only Terraform knows comes from KUBECONFIG and the state", async () => {
  const { server, caData, kubeconfig } = live.cluster;
  const terraform = ownApp(live.sandbox)((stack) => {
    const text = (name, value) =>
      new TerraformVariable(stack, name, { default: value }).stringValue;
    addProviders(stack, { configPath: text("path", kubeconfig) });
    const version = new TerraformVariable(stack, "number", { default: 3 }).numberValue;
    new ScopedAccess(stack, "access", {
      ...{ name: text("name", "late"), server: text("server", server), caData: text("ca", caData) },
      ...{ cloudAccount: "a", requesterId: text("requester", "late") },
      users: { alice: editor({ version, namespaces: [text("namespace", "default")] }) },
    });
  });
  await applyAndSettle(terraform);
  expect(await commandsOn(terraform).status()).toMatchObject({
    exitCode: 1,
    rows: [{ status: "unreachable", detail: expect.stringContaining("set KUBECONFIG") }],
  });

  const commands = commandsOn(terraform, { KUBECONFIG: kubeconfig });
  expect((await commands.status()).rows).toMatchObject([
    { status: "ok", deployedVersion: 3, location: "secret/kubernetes/a/late/alice" },
  ]);
  expect((await commands.status()).rows[0].fileVersion).toBeUndefined();
  expect(await commands.faults()).toEqual({});
  const bindings = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings";
  await live.cluster.request("DELETE", `${bindings}/late-access:alice`);
  expect((await commands.faults()).alice).toContain("lacks the role edit in default");
});
