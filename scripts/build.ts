import { transformFileSync } from "@swc/core";
import { buildSync } from "esbuild";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const PROGRAMS = { main: "main", keyturn: "cli/keyturn" };
/** Small, needed on every run, and slow to find file by file. */
const BUNDLED = ["zod", "yaml", "commander"];

/** .swcrc makes each import load on first use, so a run pays only for the providers it touches. */
function compile(source: string): void {
  const target = join("dist", source.replace(/\.ts$/, ".js"));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, transformFileSync(source).code);
}

function sourcesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => join(folder, file));
}

for (const output of ["dist", "bin"]) rmSync(output, { recursive: true, force: true });
["main.ts", ...["lib", "stacks", "cli"].flatMap(sourcesIn)].forEach(compile);

buildSync({
  entryPoints: Object.entries(PROGRAMS).map(([out, source]) => ({ out, in: `dist/${source}.js` })),
  outdir: "bin",
  bundle: true,
  platform: "node",
  packages: "external",
  alias: Object.fromEntries(BUNDLED.map((name) => [name, require.resolve(name)])),
  banner: { js: "#!/usr/bin/env node" },
});
