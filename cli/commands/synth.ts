import { ambientPlace, loadProject, shownPath } from "../../stacks/config/project";
import { refuseCutShort } from "../../stacks/state/cut-short";
import { synthesize } from "../../stacks/synthesize";

export function synth(): void {
  const project = loadProject(ambientPlace());
  refuseCutShort(project);
  const { outdir, stacks } = synthesize(project);
  const count = `${stacks.length} ${stacks.length === 1 ? "stack" : "stacks"}`;
  console.log([`Synthesized ${count} in ${shownPath(outdir)}`, ...stacks].join("\n  "));
}
