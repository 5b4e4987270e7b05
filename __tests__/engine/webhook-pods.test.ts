import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { findingsOf, recordedStack } from "../support/recorded";

const { thing } = recordedStack("lab-webhooks");
const named = (items, name) => items.find(({ metadata }) => metadata.name === name);
const drop = (name) => (cluster) =>
  cluster.deployments.splice(cluster.deployments.indexOf(named(cluster.deployments, name)), 1);
const change = (name, status, spec) => (cluster) => {
  Object.assign(named(cluster.deployments, name).status, status);
  Object.assign(named(cluster.deployments, name).spec, spec);
};
const bundle = (caBundle) => (cluster) => {
  const configurations = [...cluster.mutating, ...cluster.validating];
  named(configurations, "guard").webhooks[0].clientConfig.caBundle = caBundle;
};
const served = (text) => (cluster) => (named(cluster.secrets, "guard-tls").data["tls.crt"] = text);
const undone = ({ deployments }) => {
  named(deployments, "guard").spec.template.metadata.annotations["keyturn.dev/certificate"] = "old";
};
const GARBLED = btoa("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");

// The recording's keys are fakes, and its certificates will run out.
const { privateKey } = generateKeyPairSync("ed25519");
const key = btoa(privateKey.export({ type: "pkcs8", format: "pem" }));
const issuedAt = Date.parse(thing("policy", "certificate").recorded[0].issuedAt);
jest.spyOn(X509Certificate.prototype, "checkPrivateKey").mockReturnValue(true);
jest.spyOn(Date, "now").mockReturnValue(issuedAt + 86_400_000);
const found = (name, kind, drift) =>
  findingsOf(thing(name, kind), (cluster) => {
    for (const { data } of cluster.secrets) if (data) data["tls.key"] = key;
    drift(cluster);
  });

test.each([
  ["guard", () => undefined],
  ["policy", () => undefined],
  ["guard", change("guard", { readyReplicas: 1 })],
])("%s passes while a pod serves its certificate (%#)", async (name, drift) => {
  expect(await found(name, "certificate", drift)).toEqual([]);
});

test.each([
  ["guard", drop("guard"), /^is missing a Deployment: DEPLOY/],
  ["policy", drop("pepr-demo-watcher"), /^is missing a Deployment beside pepr-demo: DEPLOY/],
  ["guard", change("guard", { readyReplicas: undefined }), /0 of 2 pods ready .*: wait/],
  ["policy", change("pepr-demo-watcher", { readyReplicas: 0 }), /0 of 1 pods .*-watcher: wait/],
  ["guard", change("guard", { replicas: 3, updatedReplicas: 1 }), /has not finished.*: wait/],
  ["guard", change("guard", { observedGeneration: 0 }), /has not finished/],
  ["guard", change("guard", { updatedReplicas: 0 }, { paused: true }), /rollout resume/],
  ["guard", change("guard", {}, { replicas: 0 }), /scaled to 0: DEPLOY/],
  ["guard", undone, /started for another certificate: DEPLOY/],
  ...[undefined, null, btoa("words"), GARBLED].flatMap((text) => [
    ["guard", bundle(text), /has no caBundle.*: DEPLOY/],
    ["guard", served(text), /holds no certificate: DEPLOY/],
  ]),
])("%s is found broken (%#)", async (name, drift, finding) => {
  expect((await found(name, "certificate", drift))[0]).toMatch(finding);
  await found(name, "ca", drift);
});
