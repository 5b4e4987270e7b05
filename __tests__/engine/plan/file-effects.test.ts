import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fileEffects } from "../../../engine/plan/file-effects";
import { stacksOf } from "../../../stacks/catalog";
import { checkSettings } from "../../../stacks/config/project";

const example = () => parse(readFileSync("keyturn.yaml", "utf8"));

function stacksIn(config) {
  const { value: settings, problems } = checkSettings(config, null);
  return problems
    ? undefined
    : new Map(stacksOf(settings).map((ref) => [ref.name, { settings, ref }]));
}

function between(before, after) {
  const names = new Set([...before.keys(), ...after.keys()]);
  const effects = [...names].flatMap((name) => fileEffects(before.get(name), after.get(name)));
  return [...new Set(effects.map(({ type, text }) => `${type}: ${text}`))];
}

function told(edit) {
  const config = example();
  const { shop, prod } = config.clusters;
  edit({ config, shop, prod, users: shop.access.users, guard: prod.webhooks.guard });
  return between(stacksIn(example()), stacksIn(config));
}

const set = Object.assign;
const readSecrets = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };

test.each([
  [
    "a new user",
    ({ users }) => (users.erin = { clusterRole: "cluster-admin", clusterWide: true }),
    ["gain: erin: +cluster-admin", "add: erin is added"],
  ],
  [
    "a user who leaves",
    ({ users }) => delete users.alice,
    ["loss: alice: -edit in shop", "remove: alice is removed, and the token dies"],
  ],
  [
    "a namespace",
    ({ users }) => users.alice.namespaces.push("kube-system"),
    ["gain: alice: +edit in kube-system"],
  ],
  [
    "cluster-wide",
    ({ users }) => set(users.alice, { namespaces: undefined, clusterWide: true }),
    ["gain: alice: +edit"],
  ],
  [
    "a rule",
    ({ users }) => users.logs.rules.push(readSecrets),
    ["gain: logs: +{get: secrets} in shop"],
  ],
  [
    "a default that is spelled out",
    ({ users }) => set(users.alice, { rotation: "revoke", version: "1" }),
    [],
  ],
  [
    "a counted rotation",
    ({ shop }) => (shop.access.rotations = { ci: 1 }),
    ["rotate: ci rotates 1 → 2"],
  ],
  [
    "a step beyond the overlap",
    ({ users }) => (users.ci.version = 3),
    ["rotate: ci rotates 1 → 3", "rotate: ci's current token dies, and a new one replaces it"],
  ],
  [
    "an expiry that goes",
    ({ users }) => delete users.audit.expiresAfter,
    [
      "rotate: audit's current token dies, and a new one replaces it",
      "change: audit's expiresAfter is no longer set",
    ],
  ],
  ["a CA", ({ guard }) => (guard.caVersion = 2), ["rotate: guard's CA rotates 1 → 2"]],
  [
    "a webhook's rights",
    ({ guard }) => (guard.rbac = [readSecrets]),
    ["gain: guard: +{get: secrets}"],
  ],
  [
    "a hook",
    ({ guard }) => guard.validating[0].rules[0].resources.push("secrets"),
    [
      "gain: guard: +validating {CREATE: secrets}",
      `change: guard's validating.0.rules.0.resources changes by +"secrets"`,
    ],
  ],
  [
    "an image",
    ({ guard }) => (guard.image = "other:2"),
    [`change: guard's image changes "registry.example.com/guard:1.4" → "other:2"`],
  ],
  [
    "a variable",
    ({ guard }) => (guard.env = { PASSWORD: "hush" }),
    ["change: guard's env.PASSWORD is set"],
  ],
  [
    "a pasted token",
    ({ guard }) => (guard.args = ["--token=eyJhush.hush.hush"]),
    [`change: guard's args is set to ["--token=(hidden)"]`],
  ],
  [
    "a second name for a cluster",
    ({ config, prod }) =>
      (config.clusters.docs = {
        eks: prod.eks,
        access: { cloudAccount: "a", requesterId: "b", admin: {} },
      }),
    [
      "gain: admin: +cluster-admin",
      'add: the stack docs-access is added (eks.name "prod", eks.region "eu-west-1", access.cloudAccount "a", access.requesterId "b")',
      "add: admin is added",
    ],
  ],
  [
    "a stack that leaves",
    ({ config }) => delete config.certificates,
    ["remove: the stack certificates leaves the file", "remove: site is removed"],
  ],
])("%s", (_, edit, lines) => expect(told(edit)).toEqual(lines));

test.each([
  [
    "alice's token goes to the readers of secret/ovh/retail/x/ ",
    ({ shop }) => (shop.access.requesterId = "x"),
  ],
  ["vault.address changes", ({ config }) => (config.vault.address = "https://other.example.com")],
  ["state.postgres is set", ({ config }) => (config.state = { postgres: {} })],
  ["access.server is set", ({ shop }) => (shop.access.server = "https://other.example.com")],
  ["eks.name changes", ({ prod }) => (prod.eks.name = "other")],
  ["kubeconfig.path is set", ({ shop }) => (shop.kubeconfig = { path: "missing" })],
  ["alice's adoptSecret is set", ({ users }) => (users.alice.adoptSecret = "old")],
  ["guard's dev.host is set", ({ guard }) => (guard.dev = { host: "example.com", port: 443 })],
  ["policy's pepr is set", ({ prod }) => (prod.webhooks.policy = { pepr: "./missing" })],
  ["controller's chart changes", ({ prod }) => (prod.loadBalancerController.chart = "./missing")],
  ["site's export changes", ({ config }) => (config.certificates.site.export = true)],
])("it is a gain that %s", (words, edit) => {
  expect(told(edit)).toContainEqual(expect.stringContaining(`gain: ${words}`));
});

test("a namespace that leaves the list is in danger only with deleteNamespaces", () => {
  const warning = "remove: the namespace shop may be deleted, with all that is in it";
  const without = (deleteNamespaces) =>
    told(({ shop }) => set(shop.access, { createNamespaces: [], deleteNamespaces }));
  expect(without(true)).toContain(warning);
  expect(without(false)).not.toContain(warning);
});

test("no edit of any value in the example goes untold, in either direction", () => {
  const pathsIn = (value, path = []) =>
    typeof value === "object"
      ? Object.keys(value).flatMap((key) => [
          [...path, key],
          ...pathsIn(value[key], [...path, key]),
        ])
      : [];
  const others = (value) => (typeof value === "object" ? [] : [value + 1, `a${value}`, !value]);
  const before = stacksIn(example());
  const textOf = (stacks) => JSON.stringify([...stacks.values()][0]?.settings);
  const edits = pathsIn(example()).flatMap((path) => {
    const parentIn = (config) => path.slice(0, -1).reduce((at, key) => at[key], config);
    return [undefined, ...others(parentIn(example())[path.at(-1)])].flatMap((value) => {
      const config = example();
      parentIn(config)[path.at(-1)] = value;
      const after = stacksIn(JSON.parse(JSON.stringify(config)));
      return after && textOf(after) !== textOf(before) ? { path, value, after } : [];
    });
  });
  expect(edits.length).toBeGreaterThan(100);
  const untold = edits.filter(
    ({ after }) => !between(before, after)[0] || !between(after, before)[0],
  );
  expect(untold.map(({ path, value }) => [path.join("."), value])).toEqual([]);
});
