import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { keyturn } from "../support/cli";
import { tempFolder } from "../support/synth";

const FILE = `name: acme
clusters:
  test-1:
    eks: { name: one, region: eu-west-1 }
    webhooks: &webhooks
      guard:
        image: guard:1
        validating:
          - { path: /, rules: [{ apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE] }] }
  test-2:
    eks: { name: two, region: eu-west-1 }
    webhooks: *webhooks
  shop:
    ovh: { serviceName: project, region: GRA11 }
    access: { cloudAccount: a, requesterId: b, admin: {} }
`;

function project() {
  const dir = tempFolder({ "keyturn.yaml": FILE });
  return {
    run: (line) => keyturn(dir, line.split(" ")),
    read: () => readFileSync(join(dir, "keyturn.yaml"), "utf8"),
  };
}

test.each([
  ["test-?", ["test-1-webhooks", "test-2-webhooks"], { shop: ["ovh", "access"] }],
  [
    "*-webhooks",
    ["test-1-webhooks", "test-2-webhooks"],
    { "test-1": ["eks"], "test-2": ["eks"], shop: ["ovh", "access"] },
  ],
  [
    "shop-*",
    ["shop-access", "shop-cluster"],
    { "test-1": ["eks", "webhooks"], "test-2": ["eks", "webhooks"] },
  ],
  ["*", ["test-1-webhooks", "test-2-webhooks", "shop-access", "shop-cluster"], {}],
])("remove %s", async (pattern, destroyed, left) => {
  const { run, read } = project();
  const { stdout } = await run(`remove ${pattern} --undeployed --yes --json`);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, destroyed });
  const clusters = Object.entries(parse(read()).clusters);
  expect(Object.fromEntries(clusters.map(([name, keys]) => [name, Object.keys(keys)]))).toEqual(
    left,
  );
});

test.each([
  ["remove --yes", "missing required argument"],
  ["remove prod-* --yes", 'No cluster or stack matches "prod-*"'],
  ["remove *-cluster --undeployed --yes", "Other stacks run on shop-cluster"],
  ["dev test-* guard", "guard is in test-1-webhooks, test-2-webhooks"],
  ["dev *2* guard", "guard is not in development mode"],
  ["dev * gaurd", 'did you mean "guard"'],
  ["status prod-*", 'No stack matches "prod-*"'],
  ["verify prod-*", 'No stack matches "prod-*"'],
])("%s is bad input", async (line, message) => {
  const { run, read } = project();
  const { exitCode, stderr } = await run(line);
  expect([exitCode, stderr, read()]).toEqual([2, expect.stringContaining(message), FILE]);
});

test("forgetting by a pattern asks first", async () => {
  const running = project().run("remove test-* --forget");
  running.stdin.end("n\n");
  expect((await running).stderr).toMatch(
    /Forget test-1-webhooks, test-2-webhooks\?.*Nothing was changed/s,
  );
});

test.each([
  ["status", "rows"],
  ["verify", "results"],
])("%s looks at the stacks that match", async (command, key) => {
  const found = JSON.parse((await project().run(`${command} test-* --json`)).stdout)[key];
  expect([...new Set(found.map(({ stack }) => stack))]).toEqual([
    "test-1-webhooks",
    "test-2-webhooks",
  ]);
});
