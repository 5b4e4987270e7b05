import { rmSync } from "node:fs";
import { join } from "node:path";
import { loadProject, shownPath } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { makePrivateFolder, outputFolder } from "../../stacks/folders";
import { readRecord, recordPath, writeRecord } from "../../stacks/record/file";
import { compareWithRecord } from "../../stacks/record/update";
import type { StateMove } from "../../stacks/record/update";
import { describeLocation } from "../../stacks/state/location";
import { FILE_LOCK, refreshOutput } from "../config-file";
import { locked } from "../locks";
import { confirm, note } from "../terminal";
import { readState, requireState, State, withBackend } from "../terraform/state";

/** Resolves to whether there was anything to copy. */
async function copyState(project: Project, { stack, from, to }: StateMove): Promise<boolean> {
  const state = await readState(project, from);
  if (state.addresses.length === 0) return false;
  const inPlace = from.place === to.place;
  // Terraform skips a push that changes nothing, and a change of encryption alone is such a one.
  const json = JSON.parse(state.text) as { serial: number };
  const newer = JSON.stringify({ ...json, serial: json.serial + 1 });
  const push = async (run: (args: string[], input?: string) => Promise<string>): Promise<void> => {
    const there = new State(await run(["pull"]));
    if (there.addresses.length > 0 && there.lineage !== state.lineage) {
      throw new Error(`${to.place} already holds another state; ${stack} stays where it was.`);
    }
    await run(["push", ...(there.addresses.length === 0 ? ["-force"] : []), "-"], newer);
  };
  await withBackend(
    project,
    to,
    push,
    inPlace ? (to.encrypted ? "starting" : "ending") : undefined,
  );

  const copy = await readState(project, to);
  if (copy.addresses.join() !== state.addresses.join()) {
    throw new Error(
      `${to.place} does not hold what was written to it; ${stack} stays where it was.`,
    );
  }
  if (inPlace && to.type === "local") rmSync(`${to.place}.backup`, { force: true });
  return true;
}

export async function migrate(options: { yes?: boolean; undeployed?: boolean }): Promise<void> {
  const project = loadProject();
  const { moves } = compareWithRecord(project);
  if (moves.length === 0) return console.log("Every state is where the file says.");
  for (const { stack, from, to } of moves) {
    if (!options.undeployed) requireState(stack, from);
    note(`${stack}: ${describeLocation(from)} → ${describeLocation(to)}`);
  }
  await confirm("Copy these states? Nobody may deploy meanwhile.", options.yes);
  makePrivateFolder(project, "state");

  for (const move of moves) {
    const { stack, from, to, record } = move;
    const copied = await locked(project, stack, () => copyState(project, move));
    await locked(project, FILE_LOCK, () =>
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
  await refreshOutput();
  console.log(`Commit the file and ${shownPath(recordPath(project))}.`);
}
