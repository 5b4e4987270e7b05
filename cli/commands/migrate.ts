import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../engine";
import { refreshOutput } from "../../engine/config-edit";
import { placeIn } from "../../engine/context";
import { FILE_LOCK, locked } from "../../engine/locks";
import { readState, requireState, withBackend } from "../../engine/terraform/backend";
import type { StateCommand } from "../../engine/terraform/backend";
import { State } from "../../engine/terraform/state";
import { loadProject, shownPath } from "../../stacks/config/project";
import { makePrivateFolder, outputFolder } from "../../stacks/folders";
import { readRecord, recordPath, writeRecord } from "../../stacks/record/file";
import { compareWithRecord } from "../../stacks/record/update";
import type { StateMove } from "../../stacks/record/update";
import { stateConfiguration } from "../../stacks/state/backend";
import { describeLocation } from "../../stacks/state/location";
import { interruptible } from "../conduct";
import { confirm, note } from "../terminal";

/** Resolves to whether there was anything to copy. */
async function copyState(context: Context, { stack, from, to }: StateMove): Promise<boolean> {
  const state = await readState(context, from);
  if (state.isEmpty) return false;
  const inPlace = from.place === to.place;
  // Terraform skips a push that changes nothing, and a change of encryption alone is such a one.
  const json = JSON.parse(state.text) as { serial: number };
  const newer = JSON.stringify({ ...json, serial: json.serial + 1 });
  const push = async (run: StateCommand): Promise<void> => {
    const there = new State(await run(["pull"]));
    if (!there.isEmpty && there.lineage !== state.lineage) {
      throw new Error(`${to.place} already holds another state; ${stack} stays where it was.`);
    }
    await run(["push", ...(there.isEmpty ? ["-force"] : []), "-"], newer);
  };
  const encryption = inPlace ? (to.encrypted ? "starting" : "ending") : undefined;
  await withBackend(context, stateConfiguration(to, encryption), push);

  const copy = await readState(context, to);
  if (copy.addresses.join() !== state.addresses.join()) {
    throw new Error(
      `${to.place} does not hold what was written to it; ${stack} stays where it was.`,
    );
  }
  if (inPlace && to.type === "local") rmSync(`${to.place}.backup`, { force: true });
  return true;
}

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
  if (moves.length === 0) return console.log("Every state is where the file says.");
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
    await locked(context, FILE_LOCK, () =>
      writeRecord(project, { ...readRecord(project), [stack]: record }),
    );
    // Terraform's note of the old backend, which would make it offer to migrate once more.
    rmSync(join(outputFolder(project), "stacks", stack, ".terraform", "terraform.tfstate"), {
      force: true,
    });
    const left = copied && from.place !== to.place;
    console.log(
      `${stack}: ${copied ? "moved" : "had no state"}.${left ? ` Delete ${from.place}, which still holds its secrets.` : ""}`,
    );
  }
  await refreshOutput(context);
  console.log(`Commit the file and ${shownPath(recordPath(project))}.`);
}
