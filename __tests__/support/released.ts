import { execa, execaSync } from "execa";
import { mkdirSync } from "node:fs";
import { cached } from "../../sandbox/toolsets";
import { CHECKOUT } from "../../sandbox/workspace";

/** The version whose deployments the working tree must be able to take over. */
export const RELEASED_COMMIT = "74e7bc89ee3e400b58fec9ed7f09318da07718d5";

/** A shallow clone lacks it. */
export function hasReleasedCommit() {
  const args = ["cat-file", "-e", `${RELEASED_COMMIT}^{commit}`];
  return !execaSync("git", args, { cwd: CHECKOUT, reject: false }).failed;
}

/** Builds the released version, unless the cache has it, and returns its folder. */
export function installReleased() {
  const name = `released-${RELEASED_COMMIT.slice(0, 10)}`;
  return cached(name, "the released keyturn", async (cwd) => {
    mkdirSync(cwd);
    const archive = await execa("git", ["archive", RELEASED_COMMIT], {
      cwd: CHECKOUT,
      encoding: "buffer",
      stripFinalNewline: false,
    });
    await execa("tar", ["-xf", "-"], { cwd, input: archive.stdout });
    // By its own lock file, since the working tree need not keep its dependencies. Its build is
    // run by hand, as `prepare` would also make type declarations, which nothing here needs.
    await execa("npm", ["ci", "--include=dev", "--ignore-scripts", "--prefer-offline"], { cwd });
    await execa("npm", ["run", "compile"], { cwd });
  });
}
