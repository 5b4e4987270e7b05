import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { keyturn } from "../support/cli";
import { CA_DATA, tempFolder } from "../support/synth";

const example = readFileSync("keyturn.yaml", "utf8");

function project(files = { "keyturn.yaml": example }) {
  const dir = tempFolder(files);
  return {
    dir,
    run: (line) => keyturn(dir, line.split(" ")),
    read: (name = "keyturn.yaml") => readFileSync(join(dir, name), "utf8"),
    write: (text) => writeFileSync(join(dir, "keyturn.yaml"), text),
  };
}

describe("rotate", () => {
  test("edits made at the same time all last, and touch only their numbers", async () => {
    const { run, read } = project();
    const lines = [
      "shop-access alice",
      "shop-access alice",
      "shop-access renewer",
      "certificates site",
      "prod-load-balancer --ca",
    ];
    await Promise.all(lines.map((line) => run(`rotate ${line}`)));
    expect(read()).toBe(
      example
        .replace("[shop], version: 1", "[shop], version: 3")
        .replace("renewer, version: 1", "renewer, version: 2")
        .replace("caVersion: 1", "caVersion: 2")
        .replace("    version: 1", "    version: 2"),
    );
  });

  test("an overlap is told, and output that exists follows the file", async () => {
    const { run, read } = project();
    await run("synth");
    expect((await run("rotate shop-access ci")).stdout).toMatch(
      /1 → 2 \(version 1 still works[^]*ci --resume/,
    );
    expect(read("cdktf.out/stacks/shop-access/cdk.tf.json")).toContain("ci-v2");
  });

  test.each([
    ["shop-access ci audit --revoke", ["ci 3", "audit 2"]],
    ["shop-access admin --revoke", ["alice 2", "ci 3", "audit 2", "logs 2", "admin 2"]],
    ["prod-webhooks guard --revoke", ["guard 4"]],
  ])("%s raises %p", async (line, raised) => {
    const { rotated } = JSON.parse((await project().run(`rotate ${line} --json`)).stdout);
    expect(rotated.map(({ name, to }) => `${name} ${to}`)).toEqual(raised);
  });

  test.each([
    ["* alice", ["shop-access alice"]],
    ["* alice site", ["shop-access alice", "certificates site"]],
    ["*-load-balancer", ["prod-load-balancer controller"]],
    ["* --all --ca", ["prod-load-balancer controller", "prod-webhooks guard"]],
  ])("%s takes %p, and passes over the other stacks", async (line, taken) => {
    const { stacks } = JSON.parse((await project().run(`rotate ${line} --json`)).stdout);
    expect(
      stacks.flatMap(({ stack, rotated }) => rotated.map(({ name }) => `${stack} ${name}`)),
    ).toEqual(taken);
  });

  test.each([
    ["*", "or pass --all"],
    ["* alice bbo", 'no entry "bbo"'],
    ["none-* alice", "No stack matches"],
    ["shop-acess alice", 'did you mean "shop-access"'],
    ["shop-access alcie", 'did you mean "alice"'],
    ["shop-access", "or pass --all"],
    ["shop-access alice --ca", "has no CA"],
    ["shop-access alice --apply", "is not deployed"],
  ])("%s is bad input, and changes nothing", async (line, message) => {
    const { run, read } = project();
    expect(await run(`rotate ${line}`)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
    expect(read()).toBe(example);
  });

  test("a damaged record stops it before the file is written", async () => {
    const { run, read } = project({
      "keyturn.yaml": example,
      "keyturn.stacks.json": "<<<<<<< HEAD",
    });
    expect([(await run("rotate shop-access ci")).exitCode, read()]).toEqual([2, example]);
  });
});

test.each(["rotate --json", "status --bogus --json"])("%s answers in JSON", async (line) => {
  const { exitCode, stdout } = await project().run(line);
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([2, { ok: false, badInput: true }]);
});

test("a --json that is meant for dev's command is not keyturn's", async () => {
  const { exitCode, stdout } = await project().run("dev prod-webhooks nobody -- serve --json");
  expect([exitCode, stdout]).toEqual([2, ""]);
});

test("without the record, a local state still tells of a stack that has left the file", async () => {
  const { dir, run } = project();
  await run("synth");
  const state = (name, resources) =>
    writeFileSync(join(dir, `.keyturn/state/${name}.tfstate`), JSON.stringify({ resources }));
  state("destroyed-access", []);
  state("old-access", [{ instances: [{}] }]);
  expect((await run("synth")).exitCode).toBe(0);
  rmSync(join(dir, "keyturn.stacks.json"));
  const { exitCode, stderr } = await run("synth");
  expect([exitCode, stderr.match(/^\S+/gm)]).toEqual([2, [".keyturn/state/old-access.tfstate"]]);
});

test("a stack that leaves the file stops synth, in a fresh clone too, until it is forgotten", async () => {
  const first = project();
  await first.run("synth");
  const clone = project({ "keyturn.yaml": example.replace("  prod:", "  renamed:") });
  cpSync(join(first.dir, "keyturn.stacks.json"), join(clone.dir, "keyturn.stacks.json"));

  const { exitCode, stderr } = await clone.run("synth");
  expect([exitCode, stderr.match(/^\S+/gm)]).toEqual([2, ["prod-load-balancer", "prod-webhooks"]]);
  expect(JSON.parse((await clone.run("status prod-webhooks --json")).stdout).rows).toMatchObject([
    { stack: "prod-webhooks", status: "removed" },
  ]);
  expect((await clone.run("remove prd --forget")).stderr).toContain('did you mean "prod"');
  await clone.run("remove prod --forget");
  expect((await clone.run("synth")).stdout).toContain("renamed-webhooks");
});

test("remove takes a section out of the file", async () => {
  const { run, read } = project();
  // The state may be in a teammate's checkout.
  expect((await run("remove prod-load-balancer --yes")).stderr).toContain("has no state at");
  expect(read()).toBe(example);
  expect((await run("remove prod-load-balancer --yes --undeployed")).exitCode).toBe(0);
  expect(Object.keys(parse(read()).clusters.prod)).toEqual(["eks", "webhooks"]);
  expect(read()).toBe(example.replace(/ {4}loadBalancerController:[^]*?leak\n/, ""));
});

test.each(["", '{"resources": [{"token": hush'])(
  "a state that was cut short to %j is not taken for undeployed",
  async (text) => {
    const { dir, run, read } = project();
    await run("synth");
    const state = ".keyturn/state/shop-access.tfstate";
    writeFileSync(join(dir, state), text);
    writeFileSync(join(dir, `${state}.backup`), "{}");
    const lines = ["status", "rotate shop-access alice --apply", "remove shop-access --yes"];
    for (const { exitCode, stderr } of await Promise.all(lines.map(run))) {
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`copy ${state}.backup`)]);
      expect(stderr).not.toContain("hush");
    }
    expect(read()).toBe(example);
  },
);

test("migrate keeps the record where the local state is missing", async () => {
  const { run, read, write } = project();
  await run("synth");
  const record = read("keyturn.stacks.json");
  write(`${example}\nstate: { s3: { bucket: states, region: eu-west-1 } }\n`);
  expect((await run("migrate --yes")).stderr).toContain("has no state at");
  expect(read("keyturn.stacks.json")).toBe(record);
});

test("an entry that names another cluster stops synth, until its stacks are forgotten", async () => {
  const { run, write } = project();
  await run("synth");
  write(example.replace(/(eks: .*region: )[\w-]+/, "$1ap-south-1"));
  expect((await run("synth")).stderr).toMatch(/prod-webhooks was made for the EKS.*ap-south-1/);
  await run("remove prod --forget");
  expect((await run("synth")).exitCode).toBe(0);
});

test.each([
  ["{ name: a, region: eu-west-1, accountId: 222222222222 }", "eks", "AWS account 111111111111"],
  [`{ endpoint: gke.example.com, caData: ${CA_DATA} }`, "gke", "cloud EKS"],
])("so does another account or cloud (%#)", async (edited, cloud, fault) => {
  const { run, write } = project();
  const file = (key, value) => `name: a\nclusters: { a: { ${key}: ${value}, webhooks: {} } }`;
  write(file("eks", "{ name: a, region: eu-west-1, accountId: 111111111111 }"));
  await run("synth");
  write(file(cloud, edited));
  expect((await run("synth")).stderr).toContain(`was made for the ${fault}`);
});

test("init overwrites nothing, and its file synthesizes", async () => {
  const { run, read } = project({ ".gitignore": "mine\n" });
  expect((await run("init")).stdout).toMatch(
    /Kept {2}.gitignore\nAdd these to .gitignore: .*\.keyturn\//,
  );
  const before = read("cdktf.json");
  await run("init");
  expect([read(".gitignore"), read("cdktf.json")]).toEqual(["mine\n", before]);
  expect((await run("synth")).exitCode).toBe(0);
});
