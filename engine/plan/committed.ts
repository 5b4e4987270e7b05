import { spawnSync } from "node:child_process";
import { InputError } from "../../stacks/config/errors";
import { textOf, YamlFile } from "../../stacks/config/yaml-file";
import type { Context } from "../context";

function git({ cwd, env }: Context, ...args: string[]): Buffer {
  // A pull request can make a folder look like a bare repository, with a history and settings of its own.
  const flags = ["-c", "safe.bareRepository=explicit", "--literal-pathspecs"];
  const { status, stdout, stderr } = spawnSync("git", [...flags, ...args], {
    cwd,
    // A partial clone would otherwise fetch what it lacks.
    env: { ...env, GIT_ALLOW_PROTOCOL: "none" },
    maxBuffer: Infinity,
  });
  if (status === 0) return stdout;
  if (status === null) throw new Error("--against needs git; put it on the PATH.");
  // With --quiet, this only says that nothing was found.
  if (status === 1) return Buffer.alloc(0);
  throw new InputError(`git cannot read the history here: ${stderr.toString().trim()}`);
}

function commitOf(context: Context, ref: string): string {
  const args = ["rev-parse", "--verify", "--quiet", `${ref}^{commit}`];
  const commit = ref.startsWith("-")
    ? ""
    : git(context, ...args)
        .toString()
        .trim();
  if (/^[\da-f]+$/.test(commit)) return commit;
  throw new InputError(
    `There is no commit ${JSON.stringify(ref)} in this checkout; give a branch, tag or hash, and fetch it if the clone is shallow.`,
  );
}

/** A file as a commit has it, if it does. `path` starts from the context's folder. */
export function committedYaml(context: Context, ref: string, path: string): YamlFile | undefined {
  const listing = git(context, "ls-tree", "--long", commitOf(context, ref), "--", path).toString();
  if (!listing) return undefined;
  const source = `${ref}:${path}`;
  const [mode = "", , blob = "", size] = listing.split(/\s+/);
  if (!mode.startsWith("100")) throw new InputError(`${source} is a link or a folder, not a file.`);
  if (!Number.isInteger(Number(size)))
    throw new InputError(
      `This clone lacks the contents of ${source}; fetch them without a filter.`,
    );
  const read = (): Buffer => git(context, "cat-file", "blob", blob);
  return new YamlFile(textOf(source, Number(size), read), source);
}
