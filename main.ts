import { runProgram } from "./stacks/config/errors";
import { ambientPlace, loadProject } from "./stacks/config/project";
import { refuseCutShort } from "./stacks/state/cut-short";
import { synthesize } from "./stacks/synthesize";

// The app that cdktf.json names. The cdktf CLI lists the stacks itself.
void runProgram(() => {
  const project = loadProject(ambientPlace());
  refuseCutShort(project);
  synthesize(project);
});
