import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { keyturn } from "../support/cli";
import { configFile, tempFolder } from "../support/synth";

const example = readFileSync("keyturn.yaml", "utf8");

test("the example synthesizes with Node alone and no other file", async () => {
  const dir = tempFolder({ "keyturn.yaml": example });
  const { stdout, stderr, exitCode } = await keyturn(dir, ["synth"]);
  const { stacks } = JSON.parse(readFileSync(join(dir, "cdktf.out", "manifest.json"), "utf8"));
  expect([exitCode, stderr]).toEqual([0, ""]);
  expect(stdout.split("\n  ").slice(1).sort()).toEqual(Object.keys(stacks));
  expect(stacks["shop-access"].dependencies).toEqual(["shop-cluster"]);
});

test("a mistake exits with 2, without a stack trace, before anything is written", async () => {
  const dir = dirname(configFile("name: acme\ncluster: {}\n"));
  expect(await keyturn(dir, ["synth"])).toMatchObject({
    exitCode: 2,
    stderr: 'keyturn.yaml:2: cluster: is not a known key; did you mean "clusters"?',
  });
  expect(readdirSync(dir)).toEqual(["keyturn.yaml", "lab.kubeconfig"]);
});

test("KEYTURN_CONFIG names a file, which gets its own output and state", async () => {
  const dir = tempFolder({ "team.yaml": example });
  await keyturn(tempFolder(), ["synth"], { KEYTURN_CONFIG: join(dir, "team.yaml") });
  const json = readFileSync(join(dir, "cdktf.out.team/stacks/shop-access/cdk.tf.json"), "utf8");
  expect(JSON.parse(json).terraform.backend.local.path).toBe(
    join(dir, ".keyturn/state/team/shop-access.tfstate"),
  );
});

test.each([[["synth"]], [["snyth"]], [["synth", "--what"]]])(
  "%p with no file exits 2",
  async (args) => {
    expect((await keyturn(tempFolder(), args)).exitCode).toBe(2);
  },
);
