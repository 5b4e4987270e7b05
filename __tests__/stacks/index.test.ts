import { App, Testing } from "cdktf";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { addStacks, ConfigError, synthesizeConfig } from "../../stacks";
import { mistakes, tempFolder } from "../support/synth";

const eks = { name: "prod", region: "eu-west-1" };
const config = (user = {}) => {
  const users = { alice: { clusterRole: "view", clusterWide: true, ...user } };
  return {
    name: "acme",
    clusters: { prod: { eks, access: { cloudAccount: "a", requesterId: "b", users } } },
  };
};

test("each id has its own output", () => {
  const dir = tempFolder();
  for (const id of ["one", "two"]) {
    const outdir = join(dir, `cdktf.out.${id}`);
    expect(synthesizeConfig(config(), { dir, id })).toEqual({ outdir, stacks: ["prod-access"] });
    expect(existsSync(join(outdir, "stacks", "prod-access", "cdk.tf.json"))).toBe(true);
  }
});

test("keyturn's shortcuts change nothing in what cdktf would write", () => {
  const [dir, outdir] = [tempFolder(), tempFolder()];
  const example = parse(readFileSync("keyturn.yaml", "utf8"));
  const fast = synthesizeConfig(example, { dir });
  const app = new App({ outdir, stackTraces: false });
  addStacks(app, example, { dir });
  app.synth();
  const read = (folder) =>
    fast.stacks.map((name) => readFileSync(join(folder, "stacks", name, "cdk.tf.json"), "utf8"));
  expect([fast.stacks.length, read(fast.outdir)]).toEqual([5, read(outdir)]);
});

test("stacks can join a user's own app", () => {
  const [stack] = addStacks(Testing.app(), config(), { dir: tempFolder() });
  const { provider } = JSON.parse(Testing.synth(stack));
  expect(provider.kubernetes[0].exec[0].args.slice(1)).toEqual([
    "aws",
    "--cluster-name=prod",
    "--region=eu-west-1",
  ]);
});

test.each([
  [config({ version: 0 }), "one", "clusters.prod.access.users.alice.version: 0 is out of range"],
  [config(), "../other", "cannot be part of a file's name"],
])("mistakes are a ConfigError, case %#", (wrong, id, message) => {
  const attempt = () => synthesizeConfig(wrong, { dir: tempFolder(), id });
  expect(attempt).toThrow(ConfigError);
  expect(attempt).toThrow(message);
});

test("a token that outlives what EKS grants is refused", () => {
  expect(mistakes(config({ expiresAfter: "24h" }))).toEqual([]);
  expect(mistakes(config({ expiresAfter: "25h" }))).toEqual([
    expect.stringContaining("use at most 24h"),
  ]);
});
