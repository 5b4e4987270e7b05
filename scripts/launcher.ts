import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

export const BUNDLE = "bundle.js";
export const CODE_CACHE = "bundle.cache";

export type Program = "main" | "keyturn";

/**
 * Starts a program of the bundle in `folder`. Compiling takes a third of a small synth, so the build
 * saves V8's compiled code. Another version of Node ignores that, and compiles as usual.
 */
export function launch(folder: string, program: Program): Script {
  const filename = join(folder, BUNDLE);
  const source = `(function (require) {${readFileSync(filename, "utf8")}\nreturn programs})`;
  const script = new Script(source, {
    filename,
    cachedData: readFileSync(join(folder, CODE_CACHE)),
  });
  const define = script.runInThisContext() as (load: NodeJS.Require) => Record<Program, () => void>;
  define(createRequire(filename))[program]();
  return script;
}
