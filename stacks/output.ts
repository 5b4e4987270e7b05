import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { unique } from "../lib/core/names";
import type { Place } from "./config/project";
import { outputFolder } from "./folders";

/** The cdktf CLI asks for `cdktf.out` whichever file is read, so a folder says whose stacks it holds. */

const OWNER_FILE = ".owner";

function ownerOf(outdir: string): string | undefined {
  const file = join(outdir, OWNER_FILE);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

export function isForeignOutput(place: Place, outdir: string): boolean {
  return ![undefined, outputFolder(place)].includes(ownerOf(outdir));
}

export function claimOutput(place: Place, outdir: string): void {
  // Terraform would find the other file's backend there, and offer to copy that state over this one's.
  const folder = join(outdir, "stacks");
  const stacks = isForeignOutput(place, outdir) && existsSync(folder) ? readdirSync(folder) : [];
  for (const stack of stacks) {
    rmSync(join(folder, stack, ".terraform", "terraform.tfstate"), { force: true });
  }
  writeFileSync(join(outdir, OWNER_FILE), outputFolder(place));
}

/** The folders in which plain Terraform would find the project's stacks. */
export function outputsOf(place: Place): string[] {
  const own = outputFolder(place);
  return unique([own, resolve(place.cwd ?? place.dir, "cdktf.out")]).filter(
    (outdir) => ownerOf(outdir) === own,
  );
}
