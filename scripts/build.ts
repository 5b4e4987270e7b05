import { transformFileSync } from "@swc/core";
import { build } from "esbuild";
import type { BuildOptions, Plugin } from "esbuild";
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const PROGRAM: BuildOptions = {
  outdir: "bin",
  bundle: true,
  platform: "node",
  banner: { js: "#!/usr/bin/env node" },
};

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

/** What every token needs is bundled and pared down. What is behind `import()` stays a package. */
const dynamicImportsStayOut: Plugin = {
  name: "dynamic-imports-stay-out",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^.]/ }, ({ kind }) =>
      kind === "dynamic-import" ? { external: true } : undefined,
    ),
};

async function buildAll(): Promise<void> {
  for (const output of ["dist", "bin"]) rmSync(output, { recursive: true, force: true });
  ["main.ts", ...["lib", "stacks", "cli"].flatMap(sourcesIn)].forEach(compile);
  const bundled = ["zod", "yaml", "commander"];
  await build({
    ...PROGRAM,
    entryPoints: {
      main: "dist/main.js",
      keyturn: "dist/cli/keyturn.js",
      "pepr-listen": "dist/cli/dev/pepr-listen.js",
    },
    packages: "external",
    alias: Object.fromEntries(bundled.map((name) => [name, require.resolve(name)])),
  });
  await build({
    ...PROGRAM,
    entryPoints: ["cli/keyturn-auth.ts"],
    mainFields: ["module", "main"],
    conditions: ["module"],
    supported: { "dynamic-import": false },
    plugins: [dynamicImportsStayOut],
  });
  for (const program of readdirSync("bin")) chmodSync(join("bin", program), 0o755);
}

void buildAll();
