import type { StackRef } from "../../stacks/catalog";
import { loadProject } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { selectStacks } from "../config-file";
import { printJson, withProgress } from "../terminal";
import { accessChecks } from "../verify/access";
import { certificateChecks } from "../verify/certificates";
import { resultOf } from "../verify/check";
import type { Check } from "../verify/check";
import { webhookChecks } from "../verify/webhooks";

function checksOf(project: Project, ref: StackRef): Check[] {
  if (ref.kind === "certificates") return certificateChecks(project);
  if (ref.kind === "access") return accessChecks(project, ref);
  return ref.kind === "cluster" ? [] : webhookChecks(project, ref);
}

export async function verify(names: string[], options: { json?: boolean }): Promise<void> {
  const project = loadProject();
  const checks = selectStacks(project, names).flatMap((ref) => checksOf(project, ref));
  const results = await withProgress("Checks", checks, 12, resultOf);
  const failed = results.filter(({ ok }) => !ok);
  if (failed.length > 0) process.exitCode = 1;
  if (options.json) return printJson({ ok: failed.length === 0, results });
  for (const { stack, name, ok, problem, remedy } of results) {
    console.log(
      ok
        ? `ok    ${stack} ${name}`
        : `FAIL  ${stack} ${name}: ${problem}\n      To mend it, ${remedy}.`,
    );
  }
  console.log(`${results.length - failed.length} of ${results.length} checks hold.`);
}
