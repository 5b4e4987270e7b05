import { unique } from "../../lib/core/names";
import { rotatablesOf } from "../../lib/rotation/declare";
import { addStack } from "../../stacks/add-stacks";
import { prerequisitesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import { loadProject } from "../../stacks/config/project";
import { outputFolder } from "../../stacks/folders";
import { outputsOf } from "../../stacks/output";
import { synthesize } from "../../stacks/synthesize";
import { placeIn } from "../context";
import type { Context } from "../context";
import { FILE_LOCK, holdLocks, locked } from "../locks";
import { prepareTasks } from "../operation";
import type { Operation, Report, Task } from "../operation";
import { fileTarget } from "../target";
import { StackRun } from "../terraform/stack-run";
import { joinViews, staleNames } from "../views";

export interface DeployRequest {
  /**
   * The stacks to deploy. Those that they depend on are not added.
   * @default - all
   */
  readonly stacks?: string[];
}

export interface DeployReport extends Report {
  /** The stack that must exist before this one can be planned. It is then applied with no further look. */
  plannedAfter?: string;
  applied: boolean;
  /** Such as `vault_paths`. None is secret. */
  outputs?: Record<string, unknown>;
}

/** Plans each stack. `execute` applies those plans, in order. */
export function prepareDeploy(
  context: Context,
  { stacks }: DeployRequest = {},
): Promise<Operation<DeployReport>> {
  return prepareTasks(context, async (hold) => {
    const names = selectStacks(stacksOf(loadProject(placeIn(context)).settings), stacks).map(
      ({ name }) => name,
    );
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
      const [target, needs] = [fileTarget(context, project, ref), prerequisitesOf(ref)];
      const prepare = async (): Promise<() => Promise<void>> => {
        const run = new StackRun(context, project, hold, (app) => addStack(app, project, ref));
        const plan = async (): Promise<void> =>
          void (report.changes = await run.plan({ saved: true }));
        const state = await target.readState();
        const stale = staleNames(joinViews(rotatablesOf(run.stack), state));
        if (stale.length > 0) {
          throw new Error(
            `The file is behind on ${stale.join(", ")}: pull first, or raise it to what status shows as deployed.`,
          );
        }
        if (state.isEmpty) undeployed.add(ref.name);
        report.plannedAfter = needs.find((name) => undeployed.has(name));
        context.note?.(`Planning ${ref.name}…`);
        if (!report.plannedAfter) await plan();
        return async () => {
          if (report.plannedAfter) await plan();
          // Even with no change of a resource, an output or a refreshed record may be new.
          await run.apply();
          const { outputs } = await target.readState();
          report.outputs = Object.fromEntries(
            Object.entries(outputs).map(([name, { value }]) => [name, value]),
          );
          report.applied = true;
        };
      };
      return { report, needs, prepare };
    });
  });
}
