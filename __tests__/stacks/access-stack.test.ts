import { blocks, CA_DATA, kubeconfig, synthStacks } from "../support/synth";

const access = {
  cloudAccount: "retail",
  requesterId: "req-1",
  admin: {},
  users: { alice: { clusterRole: "view", clusterWide: true } },
};
const stacksOf = (cluster, files) =>
  synthStacks({ name: "acme", clusters: { shop: { access, ...cluster } } }, files);
const entry = (json) => JSON.stringify([json.locals, blocks(json, "vault_generic_secret")]);

test("a kubeconfig gives its server and CA, and none of its credentials", () => {
  const files = { k: kubeconfig({ "certificate-authority": "ca.pem" }), "ca.pem": atob(CA_DATA) };
  const { "shop-access": json } = stacksOf({ kubeconfig: { path: "k" } }, files);
  expect(Object.values(json.locals)).toEqual(
    expect.arrayContaining([`\${"${CA_DATA}"}`, '${"https://lab.example.com"}']),
  );
  expect(JSON.stringify(json)).not.toContain("the-admin-token");
  expect(json.provider.kubernetes[0].config_context).toBe("lab");
  expect(Object.keys(json.provider)).toEqual(["kubernetes", "vault"]);
  expect(json.output).toEqual({
    vault_paths: { value: '${{"alice" = "secret/kubernetes/retail/req-1/alice"}}' },
  });
});

test("a created cluster passes on its id alone, and its admin key stays out of Vault", () => {
  const stacks = stacksOf({ ovh: { serviceName: "p", region: "GRA11" } });
  const json = stacks["shop-access"];
  expect(Object.keys(stacks["shop-cluster"].output)).toEqual(["kube_id"]);
  expect(json.data.terraform_remote_state.created.config).toEqual(
    stacks["shop-cluster"].terraform.backend.local,
  );
  expect(json.provider.kubernetes[0].client_key).toContain("data.ovh_cloud_project_kube.");
  expect(entry(json)).toContain("cluster_ca_certificate");
  expect(entry(json)).not.toContain("client_");
  expect(json.output.vault_paths.value).toContain("secret/ovh/retail/req-1/alice");
});

test("beside a looked-up cluster, a kubeconfig only says how to connect", () => {
  const stacks = stacksOf({
    ovh: { serviceName: "p", kubeId: "id" },
    kubeconfig: { path: "lab.kubeconfig" },
  });
  const json = stacks["shop-access"];
  expect(Object.keys(stacks)).toEqual(["shop-access"]);
  expect(Object.keys(json.provider.kubernetes[0])).toEqual(["config_context", "config_path"]);
  expect(entry(json)).not.toContain("lab.example.com");
});
