import { kindOf } from "../../engine/kinds";
import { FAKE_API_PATH } from "../support/fake-secrets";
import { findingsOf, recordedStack } from "../support/recorded";

const named = (items, name) => items.find(({ metadata }) => metadata.name.startsWith(name));
const drop = (items, name) => items.splice(items.indexOf(named(items, name)), 1);
const entry = (user) => `secret/aws/retail/req-1/${user}`;

describe("a token", () => {
  const { things, thing } = recordedStack("lab-access");

  test("as deployed has no finding", async () => {
    expect((await Promise.all(things.map((each) => findingsOf(each)))).flat()).toEqual([]);
  });

  test.each([
    ["alice", ({ vault }) => (vault[entry("alice")] = undefined), /no entry at .*: DEPLOY$/],
    ["audit", ({ vault }) => (vault[entry("audit")] = undefined), /no entry at .*: ROTATE$/],
    ["audit", ({ vault }) => (vault[entry("audit")].token = "x"), /was edited: ROTATE/],
    [
      "alice",
      ({ vault }) => (vault[entry("alice")] = vault[entry("ops")]),
      /signs in as .*:ops, not/,
    ],
    ["alice", ({ serviceAccounts }) => drop(serviceAccounts, "alice"), /refuses: DEPLOY/],
    [
      "alice",
      ({ serviceAccounts }) => (named(serviceAccounts, "alice").metadata.uid = "new"),
      /refuses/,
    ],
    ["alice", ({ secrets }) => drop(secrets, "alice"), /refuses/],
    [
      "alice",
      ({ serviceAccounts }) =>
        (named(serviceAccounts, "alice").metadata.annotations["keyturn.dev/version"] = "3"),
      /version 3 in the cluster, and 1 in the file: pull/,
    ],
  ])("of %s is found broken (%#)", async (name, drift, finding) => {
    expect(await findingsOf(thing(name), drift)).toEqual([expect.stringMatching(finding)]);
  });

  test.each([
    ["alice", { namespaces: ["shop"] }, "also has the role edit in default"],
    ["alice", { clusterRole: "view" }, "still has the role edit in default"],
    ["ops", { clusterWide: false, namespaces: ["default"] }, "also has the role edit cluster-wide"],
    ["logs", { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] }, "can still"],
    [
      "logs",
      { rules: [{ apiGroups: [""], resources: ["*"], verbs: ["*"], resourceNames: ["a"] }] },
      "can still get pods in default",
    ],
  ])("of %s, demoted to %j and not deployed, is found", async (name, demotion, kept) => {
    const edited = recordedStack("lab-access", ({ users }) => Object.assign(users[name], demotion));
    expect((await findingsOf(edited.thing(name)))[0]).toMatch(new RegExp(`^${kept}.*: DEPLOY$`));
  });

  const alice = { kind: "ServiceAccount", name: "alice", namespace: "acme-access" };
  const bind =
    (subject, name = "view") =>
    ({ rolebindings }) =>
      rolebindings.push({
        metadata: { name: "extra", namespace: "acme-access" },
        roleRef: { kind: "ClusterRole", name },
        subjects: [subject],
      });
  const group = (name) => ({ kind: "Group", name });
  test.each([
    [bind(alice), /also has the role view.*kubectl delete rolebinding -n acme-access extra$/],
    [bind({ ...alice, namespace: undefined }), /also has the role view/],
    [bind({ kind: "User", name: "system:serviceaccount:acme-access:alice" }), /also has/],
    [bind(group("system:serviceaccounts:acme-access")), /also has/],
    [bind(group("system:authenticated"), "edit"), /can get secrets in acme-access.*--revoke/],
    [
      ({ rolebindings }) => named(rolebindings, "acme-access:alice").subjects.push(group("dev")),
      /shares the binding .* with group dev: DEPLOY/,
    ],
    [
      ({ rolebindings }) => drop(rolebindings, "acme-access:alice"),
      /lacks the role edit in default/,
    ],
    [({ clusterroles }) => drop(clusterroles, "edit"), /edit in default, which does not exist/],
  ])("with other rights than the file's is found (%#)", async (drift, finding) => {
    expect(await findingsOf(thing("alice"), drift)).toEqual([expect.stringMatching(finding)]);
  });

  test("is not blamed for what the cluster gives everyone", async () => {
    expect(await findingsOf(thing("alice"), bind(group("system:authenticated")))).toEqual([]);
  });

  test("that should expire, and does not, is found", async () => {
    const edited = recordedStack("lab-access", ({ users }) => (users.alice.expiresAfter = "1h"));
    expect(await findingsOf(edited.thing("alice"))).toEqual([
      "has a token that never expires: DEPLOY",
    ]);
  });
});

describe("a webhook", () => {
  const { thing } = recordedStack("lab-webhooks");

  test("whose CA has not reached the cluster is found", async () => {
    const ca = thing("guard", "ca");
    expect(await findingsOf(ca)).toEqual([]);
    expect(await findingsOf({ ...ca, version: 2 })).toEqual([
      "is at caVersion 1 in the cluster, and 2 in the file: DEPLOY",
    ]);
  });

  test("without its Secret is found", async () => {
    const [first] = await findingsOf(thing("guard", "certificate"), ({ secrets }) =>
      drop(secrets, "guard-tls"),
    );
    expect(first).toContain("the Secret guard/guard-tls is missing");
  });

  test("that is called at another API path is found, and the path is not told", async () => {
    const path = thing("policy", "api-path");
    const deployed = { ...path, recorded: [{ ...path.recorded[0], held: FAKE_API_PATH }] };
    expect(await findingsOf(deployed)).toEqual([]);
    const moved = ({ mutating }) =>
      (named(mutating, "pepr").webhooks[0].clientConfig.service.path = "/mutate/old");
    expect(await findingsOf(deployed, moved)).toEqual([
      "is called at another API path than its pods have: DEPLOY",
    ]);
    expect(await findingsOf(path)).toEqual([
      "has another API path in the cluster than in the state: DEPLOY",
    ]);
  });
});

test.each([
  [{ detail: undefined }, /is gone: DEPLOY/],
  [{ detail: { Status: "ISSUED", SubjectAlternativeNames: [] } }, /does not cover api.example.com/],
  [
    { detail: { Status: "EXPIRED", SubjectAlternativeNames: ["api.example.com"] } },
    /is EXPIRED: .*ROTATE/,
  ],
  [{ records: [{ domain: "api.example.com", asked: "a.", found: "b." }] }, /is wrong.*: DEPLOY/],
  [
    { records: [{ domain: "other.test", name: "_x.", asked: "a." }] },
    /is missing.*: set the CNAME _x. to a./,
  ],
])("an ACM certificate is found broken (%#)", (change, finding) => {
  const api = recordedStack("certificates").thing("api");
  api.facts.borrowed.push("other.test");
  const sound = {
    arn: "arn",
    detail: { Status: "ISSUED", SubjectAlternativeNames: ["api.example.com"] },
    records: [],
  };
  const findings = (real) =>
    kindOf(api)
      .compare(api, [real], { deploy: "DEPLOY", rotate: "ROTATE" })[0]
      .findings.map(({ problem, remedy }) => `${problem}: ${remedy}`);
  expect([findings(sound), findings({ ...sound, ...change })]).toEqual([
    [],
    [expect.stringMatching(finding)],
  ]);
});
