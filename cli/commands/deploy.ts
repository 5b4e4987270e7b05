import { prepareDeploy } from "../../engine";
import type { DeployReport, DeployRequest } from "../../engine";
import { conduct } from "../conduct";
import type { OutputOptions } from "../conduct";
import { planText, terraformTexts } from "../plan-view";
import { note, printJson } from "../terminal";

function present(reports: DeployReport[], withTerraform?: boolean): string | undefined {
  const ready = reports.filter(({ error }) => !error);
  if (!ready.some(({ changes, plannedAfter }) => changes?.length || plannedAfter)) return undefined;
  note([...(withTerraform ? terraformTexts(reports) : []), planText(reports)].join("\n\n"));
  return ready.length < reports.length ? "Apply this, and leave out what failed?" : "Apply this?";
}

export type DeployOptions = OutputOptions &
  Omit<DeployRequest, "stacks"> & { readonly terraform?: boolean };

export async function deploy(stacks: string[], options: DeployOptions): Promise<void> {
  const reports = await conduct(
    (context) => prepareDeploy(context, { ...options, stacks }),
    options,
    (planned) => present(planned, options.terraform),
  );
  if (options.json) {
    const stacks = reports.map(({ terraform, ...report }) => report);
    return printJson({ ok: reports.every(({ applied }) => applied), stacks });
  }
  for (const { stack, error } of reports) if (error) note(`${stack}: ${error}`);
  for (const { stack, error, changes = [] } of reports) {
    console.log(
      `${stack}: ${error ? "failed" : changes.length > 0 ? `changes applied: ${changes.length}` : "no changes"}`,
    );
  }
}
