import { Command } from "commander";
import { runProgram } from "../stacks/config/errors";
import { synth } from "./commands/synth";

const program = new Command("keyturn")
  .description("Change one number and the thing rotates; change nothing and the plan is empty.")
  .addHelpText("after", "\nReads keyturn.yaml in this folder, or the file in KEYTURN_CONFIG.")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

// Each action is wrapped, so that a command's code loads only when it runs.
program
  .command("synth")
  .description("write the stacks to cdktf.out")
  .action(() => synth());

void runProgram(() => program.parseAsync());
