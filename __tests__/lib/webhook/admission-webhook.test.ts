import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { TerraformVariable, Testing } from "cdktf";
import { AdmissionWebhook, ScopedAccess } from "../../../lib";
import { blocks, CA_DATA, synthJson } from "../../support/synth";

const rules = [
  { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] },
];
const base = { image: "guard:1", validating: [{ path: "/validate", rules }] };
const build = (props) => (stack) => new AdmissionWebhook(stack, "guard", { ...base, ...props });
const synth = (props) => synthJson(build(props));
const configuration = (json) => blocks(json, "kubernetes_validating_webhook_configuration_v1")[0];

test.each([
  ["a server", { rbac: [{ apiGroups: [""], resources: ["namespaces"], verbs: ["get"] }] }],
  ["development mode", { dev: { host: "10.0.0.7", port: 9000 } }],
])("snapshot: %s", (_, props) => {
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("it fails closed, after all that a call needs", () => {
  const { webhook, depends_on } = configuration(synth({}));
  expect(webhook).toMatchObject([{ failure_policy: "Fail", timeout_seconds: 10 }]);
  expect(depends_on.map((address) => address.split(".")[0])).toEqual([
    "kubernetes_deployment_v1",
    "kubernetes_service_v1",
    "kubernetes_network_policy_v1",
  ]);
});

test("it skips the namespaces of constructs that are added later", () => {
  const json = synthJson((stack) => {
    build({ ignoreNamespaces: ["legacy"] })(stack);
    new AdmissionWebhook(stack, "other", { ...base, namespace: "policy" });
    const cluster = { server: "https://k8s", caData: CA_DATA };
    new ScopedAccess(stack, "access", {
      name: "acme",
      cloudAccount: "a",
      requesterId: "b",
      ...cluster,
    });
  });
  expect(configuration(json).webhook[0].namespace_selector.match_expressions[0].values).toEqual([
    "acme-access",
    "guard",
    "kube-node-lease",
    "kube-system",
    "legacy",
    "policy",
  ]);
});

test("a hook's own settings go before the webhook's", () => {
  const validating = [
    { path: "/a", rules, timeoutSeconds: 2 },
    { path: "/b", rules },
  ];
  const { webhook } = configuration(synth({ validating, timeoutSeconds: 5 }));
  expect(webhook.map(({ timeout_seconds }) => timeout_seconds)).toEqual([2, 5]);
  expect(webhook[0].name).not.toBe(webhook[1].name);
});

test("the certificate is mounted where it is asked for", () => {
  const [{ spec }] = blocks(synth({ tlsMountPath: "/tls" }), "kubernetes_deployment_v1");
  expect(spec.template.spec.container.volume_mount).toMatchObject([{ mount_path: "/tls" }]);
});

test.each([
  ["dev.example.com", "https://dev.example.com:9000/validate", "dns_names"],
  ["fd00::7", "https://[fd00::7]:9000/validate", "ip_addresses"],
])("in development at %s it fails open, with no workload", (host, url, field) => {
  const json = synth({ image: undefined, dev: { host, port: 9000 } });
  expect(configuration(json).webhook).toMatchObject([
    { failure_policy: "Ignore", client_config: { url } },
  ]);
  expect(blocks(json, "tls_cert_request")[0][field]).toContain(host);
  expect(json.resource).not.toHaveProperty("kubernetes_deployment_v1");
});

test("a namespace that is not to be created is let go, never deleted", () => {
  const [{ address }] = blocks(synth({}), "kubernetes_namespace_v1");
  const json = synth({ createNamespace: false });
  expect(json.resource).not.toHaveProperty("kubernetes_namespace_v1");
  expect(json.removed).toEqual([{ from: address, lifecycle: { destroy: false } }]);
});

test("every resource takes the given provider, and the image may be a token", () => {
  const json = synthJson((stack) => {
    const kubernetes = new KubernetesProvider(stack, "kubernetes", { alias: "mine" });
    const providers = { kubernetes, tls: new TlsProvider(stack, "tls", { alias: "mine" }) };
    build({ providers, image: new TerraformVariable(stack, "image", {}).stringValue })(stack);
  });
  for (const type of Object.keys(json.resource).filter((each) => each !== "terraform_data")) {
    for (const { provider } of blocks(json, type))
      expect(provider).toBe(`${type.split("_")[0]}.mine`);
  }
  expect(blocks(json, "kubernetes_deployment_v1")[0].spec.template.spec.container.image).toBe(
    "${var.image}",
  );
});

test.each([
  [{ image: undefined }, "image: is missing"],
  [{ validating: [] }, "has no hook"],
  [{ name: "1st" }, "cannot name a Service"],
  [{ timeoutSeconds: 31 }, "from 1 to 30"],
  [{ validating: [{ path: "validate", rules }] }, "is not a URL path"],
  [{ allowFrom: [{ podLabels: { a: "b" } }] }, "needs cidr or namespace"],
])("refuses %j", (props, message) => {
  expect(() => synth(props)).toThrow(message);
});
