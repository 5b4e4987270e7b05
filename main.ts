import { runProgram } from "./stacks/config/errors";
import { ambientPlace, loadProject } from "./stacks/config/project";
import { synthesize } from "./stacks/synthesize";

// The app that cdktf.json names. The cdktf CLI lists the stacks itself.
void runProgram(() => synthesize(loadProject(ambientPlace())));
