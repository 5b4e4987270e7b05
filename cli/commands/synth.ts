import { ambientPlace, loadProject, shownPath } from "../../stacks/config/project";
import { synthesize } from "../../stacks/synthesize";

export function synth(): void {
  const { outdir, stacks } = synthesize(loadProject(ambientPlace()));
  const count = `${stacks.length} ${stacks.length === 1 ? "stack" : "stacks"}`;
  console.log([`Synthesized ${count} in ${shownPath(outdir)}`, ...stacks].join("\n  "));
}
