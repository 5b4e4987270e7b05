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
  shownPath,
} from "../stacks/config/project";
import type { Project } from "../stacks/config/project";
import { readText } from "../stacks/config/yaml-file";
import type { YamlFile } from "../stacks/config/yaml-file";
import { outputsOf } from "../stacks/output";
import { compareWithRecord } from "../stacks/record/update";
import { synthesize } from "../stacks/synthesize";
import { locked } from "./locks";
import { note } from "./terminal";

export const FILE_LOCK = "the file";

/** A change of the file, checked now and written later. */
export class ConfigEdit {
  /** What the file will say. */
  readonly project: Project;
  private readonly after: YamlFile;

  constructor(
    private readonly before: YamlFile,
    private readonly change: (file: YamlFile) => YamlFile,
  ) {
    this.after = change(before);
    this.project = projectFromYaml(this.after, configPath());
  }

  /** Under a lock, and on the text as it is by then, so that edits made at the same time all last. */
  write(alongside?: () => void): Promise<void> {
    const path = configPath();
    return locked(placeOf(path), FILE_LOCK, () => {
      const untouched = readText(path, shownPath(path)) === this.before.text;
      const { before, after } = untouched ? this : new ConfigEdit(openYaml(path), this.change);
      alongside?.();
      if (after.text !== before.text) writeAtomically(path, after.text);
    });
  }
}

/** Brings existing output in line with the file, or plain Terraform there would undo an edit. */
export function refreshOutput(): Promise<void> {
  const place = placeOf(configPath());
  return locked(place, FILE_LOCK, () => {
    const outputs = outputsOf(place);
    if (outputs.length === 0) return;
    const project = loadProject();
    const { vanished, moves, retargeted } = compareWithRecord(project);
    const refused = [...vanished, ...moves, ...retargeted].length > 0;
    for (const outdir of outputs) {
      if (!refused) synthesize(project, outdir);
      else
        note(`${shownPath(outdir)} is out of date. Run no Terraform there until a synth passes.`);
    }
  });
}

export function selectStack(project: Project, name: string): StackRef {
  return pick("stack", name, stacksOf(project.settings));
}

/** The named stacks, or all when none is named. */
export function selectStacks(project: Project, names: string[]): StackRef[] {
  if (names.length === 0) return stacksOf(project.settings);
  return names.map((name) => selectStack(project, name));
}

export function pick<T extends { name: string }>(what: string, name: string, from: T[]): T {
  const found = from.find((each) => each.name === name);
  if (found) return found;
  const known = from.map((each) => each.name);
  throw new InputError(`There is no ${what} "${name}"; ${suggest(name, known)}`);
}
