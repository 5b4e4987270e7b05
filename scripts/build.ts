import { transformFileSync } from "@swc/core";
import { build } from "esbuild";
import type { BuildOptions, Plugin } from "esbuild";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { jsonSchema } from "./json-schema";
import { BUNDLE, CODE_CACHE, launch } from "./launcher";
import { AWS_SDK, CLIENT_NODE, leaveOut } from "./pared-libraries";

const FOR_NODE: BuildOptions = { bundle: true, platform: "node", minifyWhitespace: true };
/** Tree-shakes, which needs the packages' ES modules. */
const PARED: BuildOptions = {
  minify: true,
  mainFields: ["module", "main"],
  conditions: ["module"],
  supported: { "dynamic-import": false },
};
const SOURCES = { main: "./dist/main.js", keyturn: "./dist/cli/keyturn.js" };

/** What most runs need, and takes longer to find file by file than to run. */
const OFTEN_USED =
  /^(zod|yaml|commander|p-limit|p-map|fastest-levenshtein|constructs|cdktf|@cdktf\/provider-\w+)(\/|$)/;
/** cdktf's zip writer and zod's translations, which keyturn never calls and would load each time. */
const UNUSED = /^archiver$|\/locales\/index\.cjs$/;

const onlyOftenUsedIsBundled: Plugin = {
  name: "only-often-used-is-bundled",
  setup: (bundler) => {
    bundler.onResolve({ filter: /\/aws-sdk$/ }, () => ({
      path: `../${AWS_SDK.outfile}`,
      external: true,
    }));
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, importer }) =>
      OFTEN_USED.test(path) || !importer.startsWith(resolve("dist"))
        ? undefined
        : { external: true },
    );
  },
};

/** What every token needs is bundled and pared down. What is behind `import()` stays a package. */
const dynamicImportsStayOut: Plugin = {
  name: "dynamic-imports-stay-out",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^.]/ }, ({ kind }) =>
      kind === "dynamic-import" ? { external: true } : undefined,
    ),
};

/** .swcrc makes each import load on first use, so a run pays only for the providers it touches. */
function compile(source: string): void {
  const target = join("dist", source.replace(/\.ts$/, ".js"));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, transformFileSync(source).code);
}

function sourcesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.d)\.ts$/.test(file))
    .map((file) => join(folder, file));
}

async function buildProgram(name: string, options: BuildOptions): Promise<void> {
  const outfile = join("bin", `${name}.js`);
  await build({ ...FOR_NODE, ...options, outfile, banner: { js: "#!/usr/bin/env node" } });
  chmodSync(outfile, 0o755);
}

function codeOf(contents: string): BuildOptions {
  return { stdin: { contents, resolveDir: "." } };
}

/** Synthesizes a file of every kind, so that V8 has compiled all that a synth runs. */
function saveCodeCache(): void {
  const scratch = mkdtempSync(join(tmpdir(), "keyturn-"));
  process.env.KEYTURN_CONFIG = join(scratch, "keyturn.yaml");
  copyFileSync(join("scripts", "warm-up.yaml"), process.env.KEYTURN_CONFIG);
  writeFileSync(join("bin", CODE_CACHE), "");
  writeFileSync(join("bin", CODE_CACHE), launch(resolve("bin"), "main").createCachedData());
  rmSync(scratch, { recursive: true });
}

async function buildAll(): Promise<void> {
  for (const output of ["dist", "bin"]) rmSync(output, { recursive: true, force: true });
  ["main.ts", ...["lib", "stacks", "engine", "cli"].flatMap(sourcesIn)].forEach(compile);
  writeFileSync("dist/keyturn.schema.json", JSON.stringify(jsonSchema()));
  for (const library of [CLIENT_NODE, AWS_SDK]) await build({ ...FOR_NODE, ...PARED, ...library });

  const exported = Object.entries(SOURCES).map(
    ([name, path]) => `exports.${name} = () => require("${path}");`,
  );
  await build({
    ...FOR_NODE,
    ...codeOf(exported.join("\n")),
    outfile: join("bin", BUNDLE),
    format: "iife",
    globalName: "programs",
    plugins: [leaveOut(UNUSED), onlyOftenUsedIsBundled],
  });
  for (const name of Object.keys(SOURCES)) {
    await buildProgram(name, codeOf(`require("./scripts/launcher").launch(__dirname, "${name}");`));
  }
  await buildProgram("pepr-listen", { entryPoints: ["cli/dev/pepr-listen.ts"] });
  await buildProgram("keyturn-auth", {
    entryPoints: ["cli/keyturn-auth.ts"],
    ...PARED,
    plugins: [dynamicImportsStayOut],
  });
  saveCodeCache();
}

void buildAll();
