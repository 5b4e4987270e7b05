import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { parseManifest } from "./manifest";
import type { PeprManifest } from "./manifest";

export { PEPR_NAMESPACE } from "./names";

/** That of a Secret. */
const MAX_PACKED_BYTES = 2 ** 20;
const MAX_BUNDLE_BYTES = 32 * 2 ** 20;
const REBUILD = "run pepr build in the module's folder";

export interface PeprBuild extends PeprManifest {
  /** `pepr-<uuid>`, which names all of the module's objects. */
  readonly name: string;
  readonly bundlePath: string;
  /** SHA-256 of the bundle, by which Pepr's controller finds and checks it. */
  readonly hash: string;
  readonly gzipBase64: string;
}

function findUuid(dist: string): string {
  const files = statSync(dist, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(dist) : [];
  const [uuid, ...others] = files.flatMap(
    (file) => /^pepr-module-(.+)\.yaml$/.exec(file)?.[1] ?? [],
  );
  if (!uuid) throw new Error(`holds no Pepr build; ${REBUILD}, and give its dist folder`);
  if (others.length > 0) throw new Error(`holds several builds; empty it, and ${REBUILD}`);
  return uuid;
}

function pack(bundlePath: string): Pick<PeprBuild, "hash" | "gzipBase64"> {
  const code = statSync(bundlePath).size <= MAX_BUNDLE_BYTES && readFileSync(bundlePath);
  const packed = code && gzipSync(code, { level: 9 });
  if (!code || !packed || packed.length > MAX_PACKED_BYTES) {
    throw new Error(
      "holds a module over a Secret's 1 MiB when gzipped; split it, or trim its imports",
    );
  }
  const hash = createHash("sha256").update(code).digest("hex");
  return { hash, gzipBase64: packed.toString("base64") };
}

/** Reads the `dist` folder of `pepr build`. An error's message continues a sentence about the folder. */
export function readPeprBuild(folder: string): PeprBuild {
  const dist = resolve(folder);
  const uuid = findUuid(dist);
  const name = `pepr-${uuid}`;
  const bundlePath = ["cjs", "js"].map((end) => join(dist, `${name}.${end}`)).find(existsSync);
  if (!bundlePath) throw new Error(`has no ${name}.js; ${REBUILD}, without --no-embed`);
  const code = pack(bundlePath);
  const manifest = parseManifest(
    readFileSync(join(dist, `pepr-module-${uuid}.yaml`), "utf8"),
    name,
  );
  const pod = manifest.admission ?? manifest.watcher;
  if (!pod?.spec.containers[0].args.includes(code.hash)) {
    throw new Error(`has a manifest that does not match its code; ${REBUILD}`);
  }
  return { name, bundlePath, ...code, ...manifest };
}
