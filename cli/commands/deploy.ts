import { prepareDeploy } from "../../engine";
import type { DeployReport, DeployRequest } from "../../engine";
import { describeChanges } from "../../engine/terraform/plan-text";
import { conduct } from "../conduct";
import type { OutputOptions } from "../conduct";
import { note, printJson } from "../terminal";

function present(reports: DeployReport[]): string | undefined {
  for (const { stack, error, plannedAfter, changes = [] } of reports) {
    if (error) note(`${stack}: cannot be planned, and will be left out`);
    else if (plannedAfter)
      note(`${stack}: will be planned and applied once ${plannedAfter} exists`);
    else if (changes.length > 0) note(`${stack}:\n${describeChanges(changes)}`);
  }
  return reports.some(({ changes, plannedAfter }) => changes?.length || plannedAfter)
    ? "Apply this?"
    : undefined;
}

export type DeployOptions = OutputOptions & Omit<DeployRequest, "stacks">;

export async function deploy(stacks: string[], options: DeployOptions): Promise<void> {
  const reports = await conduct(
    (context) => prepareDeploy(context, { ...options, stacks }),
    options,
    present,
  );
  if (options.json)
    return printJson({ ok: reports.every(({ applied }) => applied), stacks: reports });
  for (const { stack, error } of reports) if (error) note(`${stack}: ${error}`);
  for (const { stack, error, changes = [] } of reports) {
    console.log(
      `${stack}: ${error ? "failed" : changes.length > 0 ? `changes applied: ${changes.length}` : "no changes"}`,
    );
  }
}
