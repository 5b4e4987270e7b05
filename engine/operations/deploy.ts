import { unique } from "../../lib/core/names";
import { prerequisitesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import { loadProject } from "../../stacks/config/project";
import { outputFolder } from "../../stacks/folders";
import { outputsOf } from "../../stacks/output";
import { synthesize } from "../../stacks/synthesize";
import { placeIn } from "../context";
import type { Context } from "../context";
import { FILE_LOCK, holdLocks, locked } from "../locks";
import { prepareTasks } from "../operation";
import type { Operation, Task } from "../operation";
import { planDeploy } from "./deploy-plan";
import type { DeployReport, DeployRequest } from "./deploy-plan";

/** Plans each stack. `execute` applies those plans, in order. */
export function prepareDeploy(
  context: Context,
  request: DeployRequest = {},
): Promise<Operation<DeployReport>> {
  return prepareTasks(context, async (hold) => {
    const names = selectStacks(
      stacksOf(loadProject(placeIn(context)).settings),
      request.stacks,
    ).map(({ name }) => name);
    await holdLocks(context, names, hold);
    // Read again, since whoever held a lock may have raised a version.
    const project = loadProject(placeIn(context));
    // For plain Terraform there. It also refuses a stack that has been lost or moved.
    const outputs = unique([outputFolder(project), ...outputsOf(project)]);
    await locked(context, FILE_LOCK, () =>
      outputs.forEach((outdir) => synthesize(project, outdir)),
    );
    const undeployed = new Set<string>();

    return selectStacks(stacksOf(project.settings), names).map((ref): Task<DeployReport> => {
      const report: DeployReport = { stack: ref.name, applied: false };
      const needs = prerequisitesOf(ref);
      const plan = () => planDeploy(context, project, ref, request, report, hold);
      const prepare = async (): Promise<() => Promise<void>> => {
        report.plannedAfter = needs.find((name) => undeployed.has(name));
        if (report.plannedAfter) return async () => (await plan()).execute();
        const { execute, isFirst } = await plan();
        if (isFirst) undeployed.add(ref.name);
        return execute;
      };
      return { report, needs, prepare };
    });
  });
}
