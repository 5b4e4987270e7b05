import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// cdktf's Testing leaves a folder behind for every synth, so the run gets a TMPDIR of its own.
export default function useScratchFolder() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "kt-")));
  process.env.TMPDIR = scratch;
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
}
