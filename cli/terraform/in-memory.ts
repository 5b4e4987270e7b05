import { App } from "cdktf";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds constructs only to look at them. An App makes its output folder at once, so that goes again. */
export function inMemory<T>(build: (app: App) => T): T {
  const outdir = mkdtempSync(join(tmpdir(), "keyturn-"));
  try {
    return build(new App({ outdir, stackTraces: false }));
  } finally {
    rmSync(outdir, { recursive: true });
  }
}
