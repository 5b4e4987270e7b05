import { sync as writeAtomically } from "write-file-atomic";
import {
  loadProject,
  openYaml,
  pathOf,
  projectFromYaml,
  shownPath,
} from "../stacks/config/project";
import type { Project } from "../stacks/config/project";
import { readText } from "../stacks/config/yaml-file";
import type { YamlFile } from "../stacks/config/yaml-file";
import { outputsOf } from "../stacks/output";
import { compareWithRecord } from "../stacks/record/update";
import { synthesize } from "../stacks/synthesize";
import { placeIn } from "./context";
import type { Context } from "./context";
import { FILE_LOCK, locked } from "./locks";

/** A change of the file, checked now and written later. */
export class ConfigEdit {
  /** What the file will say. */
  readonly project: Project;
  private readonly after: YamlFile;

  constructor(
    private readonly context: Context,
    private readonly before: YamlFile,
    private readonly change: (file: YamlFile) => YamlFile,
  ) {
    this.after = change(before);
    this.project = projectFromYaml(this.after, placeIn(context));
  }

  /** Under a lock, and on the text as it is by then, so that edits made at the same time all last. */
  write(alongside?: () => void): Promise<void> {
    const { context, change } = this;
    const place = placeIn(context);
    return locked(context, FILE_LOCK, () => {
      const untouched = readText(pathOf(place), this.before.source) === this.before.text;
      const { before, after } = untouched ? this : new ConfigEdit(context, openYaml(place), change);
      alongside?.();
      if (after.text !== before.text) writeAtomically(pathOf(place), after.text);
    });
  }
}

/** Brings existing output in line with the file, or plain Terraform there would undo an edit. */
export function refreshOutput(context: Context): Promise<void> {
  const place = placeIn(context);
  return locked(context, FILE_LOCK, () => {
    const outputs = outputsOf(place);
    if (outputs.length === 0) return;
    const project = loadProject(place);
    const { vanished, moves, retargeted } = compareWithRecord(project);
    const refused = [...vanished, ...moves, ...retargeted].length > 0;
    for (const outdir of outputs) {
      if (!refused) synthesize(project, outdir);
      else
        context.note?.(
          `${shownPath(outdir)} is out of date. Run no Terraform there until a synth passes.`,
        );
    }
  });
}
