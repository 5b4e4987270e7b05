import { watch } from "chokidar";
import { execa } from "execa";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { redact } from "../../engine/redact";
import { note } from "../terminal";

const NOT_CODE =
  /(^|\/)(\.[^/]+|node_modules|cdktf\.out[^/]*|[^/]+\.stacks\.json|[^/]+\.log)(\/|$)/;
const SETTLE_MS = 500;

export type StopWatching = () => Promise<unknown>;

/** Calls back once a burst of changes below the folder has ended. */
function onChange(folder: string, callback: () => void, except?: string): StopWatching {
  const ignored = (path: string): boolean =>
    path === except || NOT_CODE.test(relative(folder, path));
  let timer: NodeJS.Timeout | undefined;
  const watcher = watch(folder, { ignored, ignoreInitial: true }).on("all", () => {
    clearTimeout(timer);
    timer = setTimeout(callback, SETTLE_MS);
  });
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}

/** The module's own `build` script where it has one, since that knows its flags. */
async function rebuild(folder: string): Promise<boolean> {
  const { scripts } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as {
    scripts?: { build?: string };
  };
  const args = scripts?.build ? ["run", "build"] : ["exec", "--no", "--", "pepr", "build"];
  note("Building the module…");
  const { failed, all } = await execa("npm", args, { cwd: folder, all: true, reject: false });
  if (failed)
    note(
      `${redact(all ?? "", process.env)}\nThe build failed, so the module keeps running as it was.`,
    );
  return !failed;
}

export function watchCommand(folders: string[], changed: () => void): StopWatching {
  const stops = folders.map((folder) => onChange(folder, changed));
  return () => Promise.all(stops.map((stop) => stop()));
}

/** A change of the source builds the module. Any new build, ours or the user's, counts as a change. */
export function watchModule(dist: string, changed: () => void): StopWatching {
  const source = dirname(dist);
  let builds: Promise<unknown> = Promise.resolve();
  const afterBuilds = (work: () => unknown): void => void (builds = builds.then(work, work));
  const stops = [onChange(dist, () => afterBuilds(changed))];
  if (existsSync(join(source, "package.json"))) {
    stops.push(onChange(source, () => afterBuilds(() => rebuild(source)), dist));
  }
  return () => Promise.all(stops.map((stop) => stop()));
}
