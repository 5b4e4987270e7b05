import { recordFindings } from "../../engine/inspect";
import { addressesIn, staleNames } from "../../engine/views";
import { recordedStack } from "../support/recorded";

/** These came after the released version, and hold no credential. */
const GUARD = /^vault_generic_endpoint\.|^terraform_data\..*(Floor|Account|in_use|InUse)/;

const deployed = ({ things }) =>
  things.map(({ name, kind, deployed }) => `${name} ${kind} ${deployed}`);
const problems = (thing) =>
  recordFindings(thing, { deploy: "DEPLOY" }).map(({ problem }) => problem);

test.each([
  [
    "lab-access",
    "alice token 1,ci token 2,audit token 1,logs token 1,ops token 1,ci-v9.x token 1,admin token 1",
  ],
  ["lab-load-balancer", "controller certificate 1,controller ca 1"],
  [
    "lab-webhooks",
    "guard certificate 1,guard ca 1,policy certificate 1,policy ca 1,policy api-path 1",
  ],
  ["certificates", "site acm 1,api acm 1"],
])("the released state of %s is all that the file wants", (stack, expected) => {
  const views = recordedStack(stack);
  expect(deployed(views).join()).toBe(expected);
  expect(views.things.flatMap(problems)).toEqual([]);
  expect(views.departed.filter(({ name }) => name)).toEqual([]);
  const declared = views.things.flatMap(({ resources }) => addressesIn(resources));
  expect(declared.filter((address) => !views.state.has(address) && !GUARD.test(address))).toEqual(
    [],
  );
});

test("each holder's recorded resources are its own, and all of them", () => {
  for (const { resources, recorded } of recordedStack("lab-access").things) {
    expect(recorded).toHaveLength(1);
    expect(recorded[0].resources.issuer.toSorted()).toEqual(resources.issuer.toSorted());
    expect(recorded[0].resources.delivery).toEqual(
      resources.delivery.filter((each) => !GUARD.test(each)),
    );
  }
});

test("a holder keeps what other settings deployed", () => {
  const { thing, departed } = recordedStack("lab-access", ({ users }) => {
    delete users.ci.rotation;
    delete users.audit.expiresAfter;
  });
  expect(thing("ci").recorded[0].held.accounts.map(({ name }) => name)).toEqual(["ci-v2", "ci-v1"]);
  expect(thing("audit").recorded[0].resources.delivery.join()).toMatch(
    /vault_kv_secret_v2.*config_map/,
  );
  expect(departed).toEqual([]);
});

test("rights go by a binding's subjects", () => {
  const { thing } = recordedStack("lab-access");
  const rights = (name) => thing(name).recorded[0].facts.grants;
  expect(rights("admin")).toEqual([{ clusterWide: true, clusterRole: "cluster-admin" }]);
  expect(rights("ci-v9.x")).toEqual([{ namespaces: ["default"], clusterRole: "view" }]);
  expect(rights("logs")).toEqual(thing("logs").facts.grants);
});

test.each([
  ["lab-access", ({ users }) => delete users.ci, "token ci"],
  ["lab-access", ({ users }) => delete users.audit, "token audit"],
  ["lab-webhooks", ({ webhooks }) => delete webhooks.policy, "certificate pepr-demo"],
  ["certificates", ({ certificates }) => delete certificates.api, "acm api.example.com"],
])("what has left %s is found (%#)", (stack, edit, expected) => {
  const { departed } = recordedStack(stack, edit);
  expect(departed.flatMap(({ kind, name }) => (name ? `${kind} ${name}` : []))).toEqual([expected]);
});

test("a holder whose account was lost halfway has no version, and can be resumed", () => {
  const { thing, departed } = recordedStack("lab-access", undefined, /service_account.*alice/);
  expect([thing("alice").deployed, thing("alice").begun, departed]).toEqual([undefined, true, []]);
  expect(thing("alice").recorded[0].held.tokens).toHaveLength(1);
});

test("a file that is behind is named", () => {
  expect(staleNames(recordedStack("lab-access", ({ users }) => (users.ci.version = 1)))).toEqual([
    "ci",
  ]);
});

test.each([
  [
    "lab-access",
    "alice",
    ({ users }) => (users.alice.version = 2),
    "version 1 in the state, and 2",
  ],
  ["lab-access", "alice", ({ access }) => (access.requesterId = "other"), "alice moves from"],
  ["lab-access", "alice", ({ users }) => (users.alice.rotation = "overlap"), "switches to overlap"],
  [
    "lab-webhooks",
    "guard",
    ({ webhooks }) => (webhooks.guard.caVersion = 2),
    "caVersion goes from 1 to 2",
  ],
  [
    "certificates",
    "api",
    ({ certificates }) => (certificates.api.altNames = ["example.com"]),
    "other names",
  ],
  [
    "certificates",
    "api",
    ({ certificates }) => certificates.api.regions.push("eu-west-3"),
    "new in eu-west-3",
  ],
  [
    "certificates",
    "api",
    ({ certificates }) => (certificates.api.export = true),
    "not fully deployed",
  ],
])("an edit of %s %s is not deployed (%#)", (stack, name, edit, problem) => {
  expect(problems(recordedStack(stack, edit).thing(name)).join()).toContain(problem);
});
