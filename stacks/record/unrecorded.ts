import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stacksOf } from "../catalog";
import { shownPath } from "../config/project";
import type { Project } from "../config/project";
import { privateFolder } from "../folders";
import { recordPath } from "./file";

/** With the record gone too, only a local state can tell of a stack that has left the file. */
export function unrecordedFaults(project: Project): string[] {
  const folder = privateFolder(project, "state");
  if (existsSync(recordPath(project)) || !existsSync(folder)) return [];
  const known = new Set(stacksOf(project.settings).map(({ name }) => `${name}.tfstate`));
  return readdirSync(folder)
    .filter((file) => file.endsWith(".tfstate") && !known.has(file))
    .map((file) => join(folder, file))
    .filter((path) => /"(instances|encrypted_data)":/.test(readFileSync(path, "utf8")))
    .map(
      (path) =>
        `${shownPath(path)} holds a stack that is no longer in the configuration, and ${shownPath(recordPath(project))} is missing. Restore that or the stack's entry, or move the state away to leave it be.`,
    );
}
