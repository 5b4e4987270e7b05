import { existsSync } from "node:fs";
import { sync as writeAtomically } from "write-file-atomic";
import { suggest } from "../lib/core/validation";
import { stacksOf } from "../stacks/catalog";
import type { StackRef } from "../stacks/catalog";
import { InputError } from "../stacks/config/errors";
import {
  configPath,
  loadProject,
  openYaml,
  placeOf,
  projectFromYaml,
} from "../stacks/config/project";
import type { Project } from "../stacks/config/project";
import type { YamlFile } from "../stacks/config/yaml-file";
import { outputFolder } from "../stacks/folders";
import { compareWithRecord } from "../stacks/record/update";
import { synthesize } from "../stacks/synthesize";
import { locked } from "./locks";
import { note } from "./terminal";

export const FILE_LOCK = "the file";

/** Reads, changes and writes the file under a lock, so that edits made at the same time all last. */
export function editConfig(change: (file: YamlFile) => YamlFile): Promise<Project> {
  const path = configPath();
  return locked(placeOf(path), FILE_LOCK, () => {
    const before = openYaml(path);
    const after = change(before);
    const project = projectFromYaml(after, path);
    if (after.text !== before.text) writeAtomically(path, after.text);
    return project;
  });
}

/** Brings existing output in line with the file, or plain Terraform there would undo an edit. */
export function refreshOutput(): Promise<void> {
  const place = placeOf(configPath());
  return locked(place, FILE_LOCK, () => {
    if (!existsSync(outputFolder(place))) return;
    const project = loadProject();
    const { vanished, moves, retargeted } = compareWithRecord(project);
    if ([...vanished, ...moves, ...retargeted].length === 0) synthesize(project);
    else note("cdktf.out is out of date. Run no Terraform there until keyturn synth passes.");
  });
}

/** The named stacks, or all when none is named. */
export function selectStacks(project: Project, names: string[]): StackRef[] {
  const all = stacksOf(project.settings);
  return names.length === 0 ? all : names.map((name) => pick("stack", name, all));
}

export function pick<T extends { name: string }>(what: string, name: string, from: T[]): T {
  const found = from.find((each) => each.name === name);
  if (found) return found;
  const known = from.map((each) => each.name);
  throw new InputError(`There is no ${what} "${name}"; ${suggest(name, known)}`);
}
