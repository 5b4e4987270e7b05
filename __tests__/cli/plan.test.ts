import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { keyturn } from "../support/cli";
import { commitAll, git, GIT_ENV } from "../support/repository";
import { configFile, tempFolder } from "../support/synth";

const example = readFileSync("keyturn.yaml", "utf8");
const withErin = example.replace(
  "      users:\n",
  "$&        erin: { clusterRole: cluster-admin, clusterWide: true }\n",
);

/** A repository whose last commit has `before`, and whose folder has `now`. */
function repository(before, now, path = "keyturn.yaml") {
  const dir = tempFolder();
  mkdirSync(join(dir, path, ".."), { recursive: true });
  if (before) writeFileSync(join(dir, path), before);
  commitAll(dir);
  writeFileSync(join(dir, path), now);
  const run = (line, env = {}) =>
    keyturn(dir, ["plan", ...line.split(" ")], { ...GIT_ENV, KEYTURN_CONFIG: path, ...env });
  return { dir, run };
}

const badInput = (message) => ({
  exitCode: 2,
  stdout: "",
  stderr: expect.stringContaining(message),
});

describe("--against", () => {
  test("tells the gain in each format, and writes nothing", async () => {
    const { dir, run } = repository(example, withErin);
    expect(await run("--against HEAD")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^Gains:\n {2}erin: \+cluster-admin on shop\n/),
    });
    expect((await run("--against HEAD --markdown")).stdout).toContain(
      "- `erin: +cluster-admin on shop`",
    );
    const { exitCode, stdout } = await run("--against HEAD --check --json");
    expect([exitCode, JSON.parse(stdout)]).toMatchObject([
      1,
      { ok: false, stacksWithWork: ["shop-access"] },
    ]);
    expect(await run("prod-* --against HEAD --check")).toMatchObject({
      exitCode: 0,
      stdout: "No changes in 2 stacks.",
    });
    expect(readdirSync(dir).sort()).toEqual([".git", "keyturn.yaml"]);
  });

  test("line ends, a byte order mark and comments are no change", async () => {
    const { run } = repository(
      `\ufeff${example.replaceAll("\n", "\r\n")}`,
      example.replace(/#.*/g, ""),
      "in fra/k*.yaml",
    );
    expect(await run("--against HEAD --check")).toMatchObject({ exitCode: 0, stderr: "" });
  });

  test("a file that the commit lacks is all new", async () => {
    const { stdout, stderr } = await repository(undefined, example).run("--against HEAD");
    expect(stderr).toContain("HEAD has no keyturn.yaml");
    expect(stdout).toContain("admin: +cluster-admin on shop");
  });

  test("opens nothing that the file names, and expands no variable", async () => {
    const named = `name: a
clusters:
  a:
    eks: { name: a, region: eu-west-1 }
    kubeconfig: { path: ./broken, context: "\${VAULT_TOKEN}" }
    loadBalancerController: { chart: ./missing }
    webhooks: { policy: { pepr: ~/missing } }`;
    const { dir, run } = repository("name: a", named);
    writeFileSync(join(dir, "broken"), "hush: [");
    const { exitCode, stdout } = await run("--against HEAD", { VAULT_TOKEN: "hush-hush" });
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('"${VAULT_TOKEN}"')]);
    expect(stdout).toContain('"~/missing"');
    expect(stdout).not.toContain("hush");
  });

  test.each(["--output=made", "nowhere", "^HEAD", "HEAD:keyturn.yaml", ""])(
    "the ref %j is bad input",
    async (ref) => {
      const { dir, run } = repository(example, example);
      expect(await run(`--against=${ref}`)).toMatchObject(badInput("There is no commit"));
      expect(readdirSync(dir)).toHaveLength(2);
    },
  );

  test("a mistake names the side that has it, and cannot steer the terminal", async () => {
    const { stderr } = await repository('name: a\n"\\e[2K\\nx": 1', example).run("--against HEAD");
    expect(stderr).toMatch(/^HEAD:keyturn.yaml:2: [ -~]+$/);
  });

  test("a link in place of the file or of its folder is refused", async () => {
    const { dir, run } = repository(example, "hush: 1", "infra/keyturn.yaml");
    renameSync(join(dir, "infra"), join(dir, "other"));
    symlinkSync("other", join(dir, "infra"));
    symlinkSync("other/keyturn.yaml", join(dir, "link.yaml"));
    expect(await run("--against HEAD")).toMatchObject(badInput("symbolic link"));
    expect(await run("--against HEAD", { KEYTURN_CONFIG: "link.yaml" })).toMatchObject(
      badInput("symbolic link"),
    );
  });

  test("a folder that looks like a bare repository is not believed", async () => {
    const { dir } = repository(example, withErin, "infra/keyturn.yaml");
    const decoy = repository(withErin, withErin).dir;
    git(decoy, "config", "core.bare", "true");
    cpSync(join(decoy, ".git"), join(dir, "infra"), { recursive: true });
    const result = await keyturn(join(dir, "infra"), ["plan", "--against", "HEAD"], GIT_ENV);
    expect(result).toMatchObject(badInput("bare repository"));
  });

  test("without git or a repository, it says so", async () => {
    const { dir, run } = repository(example, example);
    expect(await run("--against HEAD", { PATH: dir })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("needs git"),
    });
    rmSync(join(dir, ".git"), { recursive: true });
    expect(await run("--against HEAD")).toMatchObject(badInput("not a git repository"));
  });
});

test.each([
  ["--json --markdown", "cannot be used with"],
  ["--against HEAD --full", "cannot be used with"],
  ["test-*", 'No stack matches "test-*"'],
])("plan %s is bad input", async (line, message) => {
  const { exitCode, stderr } = await repository(example, example).run(line);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a stack that cannot be planned fails the command, and is no work for a matrix", async () => {
  const dir = join(
    configFile("name: a\nclusters: { a: { kubeconfig: { path: lab.kubeconfig }, webhooks: {} } }"),
    "..",
  );
  mkdirSync(join(dir, ".keyturn/state"), { recursive: true });
  writeFileSync(join(dir, ".keyturn/state/a-webhooks.tfstate"), '{"resources": [');
  const text = await keyturn(dir, ["plan"]);
  expect([text.exitCode, text.stdout]).toEqual([
    1,
    expect.stringMatching(/\n1 stack could not be planned: a-webhooks\.$/),
  ]);
  expect(JSON.parse((await keyturn(dir, ["plan", "--json"])).stdout)).toMatchObject({
    ok: false,
    stacksWithWork: [],
    stacks: [{ error: expect.any(String) }],
  });
});
