import { execa } from "execa";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { CDKTF, CHECKOUT } from "../../sandbox/workspace";
import { docBlocks } from "../support/docs";
import { useSandbox } from "../support/live";

// npm alone runs outside the sandbox's environment: it needs the user's registry and cache.
const npm = (cwd, ...args) => execa("npm", [...args, "--prefer-offline"], { cwd });

/** A repository of the working tree, since packing rebuilds the programs that other tests are running. */
const live = useSandbox(async (sandbox) => {
  const source = sandbox.folder("source");
  const { stdout } = await execa(
    "git",
    ["ls-files", "--cached", "--others", "--exclude-standard"],
    { cwd: CHECKOUT },
  );
  for (const file of stdout.split("\n").filter((name) => existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(source, file));
  }
  const commit =
    "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test";
  await sandbox.exec("sh", ["-c", commit], { cwd: source });
  return { source };
});

async function installAndUse(what) {
  const cwd = live.sandbox.folder("user");
  const run = (program, ...args) => live.sandbox.exec(program, args, { cwd });
  const bin = (name) => join(cwd, "node_modules", ".bin", name);
  writeFileSync(join(cwd, "package.json"), "{}");
  await npm(cwd, "install", what);

  expect((await run(bin("keyturn"), "init")).stdout).toContain("Wrote keyturn.yaml");
  expect((await run(bin("keyturn"), "synth")).stdout).toContain("main-access");
  rmSync(join(cwd, "cdktf.out"), { recursive: true });
  await run(CDKTF, "synth");

  const { provider } = JSON.parse(
    readFileSync(join(cwd, "cdktf.out/stacks/main-access/cdk.tf.json"), "utf8"),
  );
  const [{ command, args }] = provider.kubernetes[0].exec;
  expect(args[0].startsWith(cwd)).toBe(true);
  for (const token of [
    await run(command, ...args),
    await run(bin("keyturn-auth"), ...args.slice(1)),
  ]) {
    expect(JSON.parse(token.stdout).status.token).toMatch(/^k8s-aws-v1\./);
  }
  const [, schema] = /\$schema=(\S+)/.exec(readFileSync(join(cwd, "keyturn.yaml"), "utf8"));
  expect(JSON.parse(readFileSync(join(cwd, schema), "utf8")).required).toEqual(["name"]);
  return { cwd, run, bin };
}

test("from a git URL", async () => {
  const { cwd } = await installAndUse(`git+file://${live.source}`);
  rmSync(cwd, { recursive: true });
});

test("from a tarball, as programs and as a library", async () => {
  symlinkSync(join(CHECKOUT, "node_modules"), join(live.source, "node_modules"));
  await npm(live.source, "pack");
  const tarball = readdirSync(live.source).find((file) => file.endsWith(".tgz"));
  const { cwd, run, bin } = await installAndUse(join(live.source, tarball));
  // Commands load their dependencies late, so one of those has to run too.
  expect((await run(bin("keyturn"), "status")).stdout).toContain("undeployed");

  const { stdout: copies } = await npm(cwd, "ls", "--parseable", "--all", "cdktf", "constructs");
  expect(
    copies.split("\n").filter((path) => /node_modules\/(cdktf|constructs)$/.test(path)),
  ).toHaveLength(2);

  cpSync(join(CHECKOUT, "examples", "app"), cwd, { recursive: true });
  cpSync(join(CHECKOUT, "examples", "backend"), cwd, { recursive: true });
  const snippets = docBlocks("ts");
  expect(snippets.length).toBeGreaterThan(1);
  snippets.forEach(({ code }, index) => writeFileSync(join(cwd, `docs-${index}.ts`), code));
  const tsc = join(CHECKOUT, "node_modules", ".bin", "tsc");
  await run(tsc, "--typeRoots", join(CHECKOUT, "node_modules", "@types"));
  expect((await run("node", "--test", "dist/team-access.test.js")).stdout).toMatch(/pass 1\b/);
  for (const index of snippets.keys()) await run("node", `dist/docs-${index}.js`);

  const loaded = `require("./dist/main"); console.log([...new Set(Object.keys(require.cache).map((path) => /@cdktf.provider-(\\w+)/.exec(path)?.[1]))].filter(Boolean).sort().join())`;
  expect((await run("node", "-e", loaded)).stdout).toBe("kubernetes,vault");
  const esm = 'import { ScopedAccess } from "keyturn"; console.log(ScopedAccess.name)';
  expect((await run("node", "--input-type=module", "-e", esm)).stdout).toBe("ScopedAccess");
});
