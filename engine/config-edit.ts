import { sync as writeAtomically } from "write-file-atomic";
import { openYaml, pathOf, projectFromYaml, shownPath } from "../stacks/config/project";
import type { Project } from "../stacks/config/project";
import { usablePartOf } from "../stacks/config/usable";
import type { Usable } from "../stacks/config/usable";
import { readText } from "../stacks/config/yaml-file";
import type { YamlFile } from "../stacks/config/yaml-file";
import { withVersions } from "../stacks/edit/versions";
import type { VersionChange } from "../stacks/edit/versions";
import { outputsOf } from "../stacks/output";
import { compareWithRecord } from "../stacks/record/update";
import { synthesize } from "../stacks/synthesize";
import { placeIn } from "./context";
import type { Context } from "./context";
import { FILE_LOCK, locked } from "./locks";
import { once } from "./once";

/** The file as it is now, which is the same object unless someone has changed it. */
export function reopened(context: Context, file: YamlFile): YamlFile {
  const place = placeIn(context);
  return readText(pathOf(place), file.source) === file.text ? file : openYaml(place);
}

/** Throws for a file that cannot be used. */
type Reader = (file: YamlFile) => Usable;

/** A change of the file, checked now and written later. */
export class ConfigEdit {
  /** What the file will say. */
  readonly project: Project;
  private readonly after: YamlFile;

  constructor(
    private readonly context: Context,
    private readonly before: YamlFile,
    private readonly change: (file: YamlFile) => YamlFile,
    private readonly read: Reader = (file) => ({
      project: projectFromYaml(file, placeIn(context)),
    }),
  ) {
    this.after = change(before);
    this.project = read(this.after).project;
  }

  /** Under a lock, and on the text as it is by then, so that edits made at the same time all last. */
  write(alongside?: () => void): Promise<void> {
    const { context, change, read } = this;
    const place = placeIn(context);
    return locked(context, FILE_LOCK, () => {
      const now = reopened(context, this.before);
      const { before, after } =
        now === this.before ? this : new ConfigEdit(context, now, change, read);
      alongside?.();
      if (after.text !== before.text) writeAtomically(pathOf(place), after.text);
    });
  }
}

/** The raises that are written to the file together. */
export interface Batch {
  write(): Promise<void>;
  refreshOutput(): Promise<void>;
}

/** Gathers a fleet's raises, since each edit loads the whole file. One that comes late starts a new batch. */
export class VersionEdits {
  private open?: Batch & { changes: VersionChange[][]; edit(): ConfigEdit };

  constructor(
    private readonly context: Context,
    private readonly file: YamlFile,
    private readonly read: Reader,
  ) {}

  add(changes: VersionChange[]): Batch {
    const batch = (this.open ??= this.start());
    batch.changes.push(changes);
    return batch;
  }

  /** Throws an `InputError` if the file cannot take what was added. */
  check(): void {
    this.open?.edit();
  }

  private start(): NonNullable<VersionEdits["open"]> {
    const { context, file } = this;
    const changes: VersionChange[][] = [];
    const edit = once(() => {
      this.open = undefined;
      return new ConfigEdit(context, file, (text) => withVersions(text, changes.flat()), this.read);
    });
    const write = once(async () => edit().write());
    return { changes, edit, write, refreshOutput: once(() => refreshOutput(context)) };
  }
}

/** Brings existing output in line with the file, or plain Terraform there would undo an edit. */
export function refreshOutput(context: Context): Promise<void> {
  const place = placeIn(context);
  return locked(context, FILE_LOCK, () => {
    const outputs = outputsOf(place);
    if (outputs.length === 0) return;
    const { project, broken } = usablePartOf(openYaml(place), place);
    const { vanished, moves, retargeted } = compareWithRecord(project);
    const refused = !!broken || [...vanished, ...moves, ...retargeted].length > 0;
    for (const outdir of outputs) {
      if (!refused) synthesize(project, outdir);
      else
        context.note?.(
          `${shownPath(outdir)} is out of date. Run no Terraform there until a synth passes.`,
        );
    }
  });
}
