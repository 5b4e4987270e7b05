import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../engine";
import { refreshOutput } from "../../engine/config-edit";
import { placeIn } from "../../engine/context";
import { FILE_LOCK, locked } from "../../engine/locks";
import { requireState } from "../../engine/terraform/backend";
import { copyState } from "../../engine/terraform/copy-state";
import { loadProject, shownPath } from "../../stacks/config/project";
import { makePrivateFolder, outputFolder } from "../../stacks/folders";
import { readRecord, recordPath, writeRecord } from "../../stacks/record/file";
import { compareWithRecord } from "../../stacks/record/update";
import { describeLocation } from "../../stacks/state/location";
import { interruptible } from "../conduct";
import { confirm, note } from "../terminal";

export interface MigrateOptions {
  readonly yes?: boolean;
  readonly undeployed?: boolean;
}

export function migrate(options: MigrateOptions): Promise<void> {
  return interruptible((context) => moveStates(context, options));
}

async function moveStates(context: Context, options: MigrateOptions): Promise<void> {
  const project = loadProject(placeIn(context));
  const { moves } = compareWithRecord(project);
  if (moves.length === 0) {
    // A run that was killed at its very end left the output on the old backend.
    await refreshOutput(context);
    return console.log("Every state is where the file says.");
  }
  for (const { stack, from, to } of moves) {
    if (!options.undeployed) requireState(stack, from);
    note(`${stack}: ${describeLocation(from)} → ${describeLocation(to)}`);
  }
  await confirm("Copy these states? Nobody may deploy meanwhile.", options.yes, context.signal);
  makePrivateFolder(project, "state");

  for (const move of moves) {
    context.signal?.throwIfAborted();
    const { stack, from, to, record } = move;
    const copied = await locked(context, stack, () => copyState(context, move));
    // Terraform's note of the old backend, which would make it offer to migrate once more.
    rmSync(join(outputFolder(project), "stacks", stack, ".terraform", "terraform.tfstate"), {
      force: true,
    });
    // Last, since a run that is killed after this does not come back to the stack.
    await locked(context, FILE_LOCK, () =>
      writeRecord(project, { ...readRecord(project), [stack]: record }),
    );
    const left = copied && from.place !== to.place;
    console.log(
      `${stack}: ${copied ? "moved" : "had no state"}.${left ? ` Delete ${from.place}, which still holds its secrets.` : ""}`,
    );
  }
  await refreshOutput(context);
  console.log(`Commit the file and ${shownPath(recordPath(project))}.`);
}
