import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "./config/project";

export function outputFolder({ dir, id }: Place): string {
  return join(dir, id === undefined ? "cdktf.out" : `cdktf.out.${id}`);
}

/** Where a project keeps one kind of secret file, such as state. */
export function privateFolder({ dir, id }: Place, kind: string): string {
  return join(dir, ".keyturn", kind, id ?? "");
}

/** Makes that folder, closed to other users and to git. Terraform's own files are world-readable. */
export function makePrivateFolder(project: Place, kind: string): string {
  const folder = privateFolder(project, kind);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  writeFileSync(join(project.dir, ".keyturn", ".gitignore"), "*\n");
  return folder;
}
