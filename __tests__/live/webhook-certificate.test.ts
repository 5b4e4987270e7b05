import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WebhookCertificate } from "../../lib";
import { applyAndSettle, ownApp, useSandbox } from "../support/live";

const live = useSandbox();

function certificateApp() {
  const app = ownApp(live.sandbox);
  const synth = (props) =>
    app((stack) => {
      new TlsProvider(stack, "tls");
      const service = { name: "guard", namespace: "policy" };
      const made = new WebhookCertificate(stack, "tls-pair", { service, ...props });
      const value = [made.certificatePem, made.privateKeyPem, made.caBundlePem];
      stack.addOverride("output.pems", { value, sensitive: true });
    });
  const deploy = async (props) => {
    const terraform = synth(props);
    await applyAndSettle(terraform);
    const [cert, key, bundle] = (await terraform.outputs()).pems;
    const cas = bundle.split(/(?=-----BEGIN)/).map((pem) => new X509Certificate(pem));
    return { leaf: new X509Certificate(cert), key, cas };
  };
  /** Makes the provider believe that a kind of certificate has only so many days left. */
  const age = (type, days) => {
    const file = join(synth({}).dir, "../../own.tfstate");
    const state = JSON.parse(readFileSync(file, "utf8"));
    for (const { attributes } of state.resources.find((r) => r.type === type).instances) {
      attributes.validity_end_time = new Date(Date.now() + days * 86_400_000).toISOString();
    }
    writeFileSync(file, JSON.stringify(state));
  };
  return { synth, deploy, age };
}

const signerOf = ({ leaf }, { cas }) =>
  cas.find((ca) => leaf.checkIssued(ca) && leaf.verify(ca.publicKey));
const keysOf = ({ cas }) => cas.map((ca) => ca.publicKey.export({ type: "spki", format: "pem" }));
const days = (cert) => (Date.parse(cert.validTo) - Date.parse(cert.validFrom)) / 86_400_000;

test.concurrent(
  "it covers the Service and the hosts, as a server, with the chosen key",
  async () => {
    const { deploy } = certificateApp();
    const first = await deploy({ hosts: ["Dev.Example.com", "10.0.0.7", "::1"] });
    const { leaf, key } = first;
    expect(leaf.subjectAltName).toBe(
      "DNS:guard.policy, DNS:guard.policy.svc, DNS:guard.policy.svc.cluster.local, DNS:dev.example.com, IP Address:10.0.0.7, IP Address:0:0:0:0:0:0:0:1",
    );
    expect([leaf.keyUsage, leaf.publicKey.asymmetricKeyType]).toEqual([
      ["1.3.6.1.5.5.7.3.1"],
      "ec",
    ]);
    expect(leaf.checkPrivateKey(createPrivateKey(key))).toBe(true);
    expect([days(leaf), days(signerOf(first, first))]).toEqual([365, 3650]);

    const rsa = await deploy({ keyAlgorithm: "RSA" });
    expect([rsa.leaf.publicKey.asymmetricKeyType, keysOf(rsa)]).toEqual(["rsa", keysOf(first)]);
  },
);

test.concurrent("steps of one, two and three", async () => {
  const { deploy } = certificateApp();
  const first = await deploy({});
  await new Promise((resolve) => setTimeout(resolve, 1100));
  const one = await deploy({ caVersion: 2 });
  expect(signerOf(first, one)).toBeDefined();
  const standby = signerOf(one, first);
  expect(Date.parse(signerOf(one, one).validTo)).toBeGreaterThan(Date.parse(standby.validTo));
  expect(one.key).not.toBe(first.key);

  const two = await deploy({ caVersion: 4 });
  expect(signerOf(one, two)).toBeUndefined();
  expect(keysOf(two).filter((key) => keysOf(one).includes(key))).toHaveLength(1);

  const three = await deploy({ caVersion: 7 });
  const held = [first, one, two].flatMap(keysOf);
  expect(keysOf(three).filter((key) => held.includes(key))).toEqual([]);
});

test.concurrent("a rotation survives a targeted apply of each resource in turn", async () => {
  const { synth, deploy } = certificateApp();
  let before = await deploy({});
  const types = [
    "terraform_data",
    "tls_private_key",
    "tls_cert_request",
    "tls_locally_signed_cert",
  ];
  for (const [index, type] of types.entries()) {
    const props = { certificateVersion: index + 2 };
    const { address } = (await synth(props).changes()).find((change) => change.type === type);
    await synth(props).apply([`-target=${address}`]);
    const after = await deploy(props);
    expect(after.key).not.toBe(before.key);
    expect(after.leaf.checkPrivateKey(createPrivateKey(after.key))).toBe(true);
    expect(keysOf(after)).toEqual(keysOf(before));
    before = after;
  }
});

test.concurrent(
  "an apply renews the leaf in its last third, and a CA before a leaf outlasts it",
  async () => {
    const { synth, deploy, age } = certificateApp();
    const first = await deploy({});
    age("tls_locally_signed_cert", 125);
    expect(await synth({}).changes()).toEqual([]);
    age("tls_locally_signed_cert", 120);
    const renewed = await deploy({});
    expect(renewed.leaf.serialNumber).not.toBe(first.leaf.serialNumber);

    age("tls_self_signed_cert", 360);
    const extended = await deploy({});
    expect(extended.cas[0].serialNumber).not.toBe(first.cas[0].serialNumber);
    expect([signerOf(renewed, extended), signerOf(extended, renewed)]).not.toContain(undefined);
  },
);
