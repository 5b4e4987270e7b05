import { readFileSync } from "node:fs";
import { join } from "node:path";
import { detachedRoot } from "../../lib/core/cdktf-internals";
import { unique } from "../../lib/core/names";
import { addStack } from "../../stacks/add-stacks";
import { prerequisitesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { makePrivateFolder, outputFolder } from "../../stacks/folders";
import { outputsOf } from "../../stacks/output";
import { checkedRecords } from "../../stacks/record/update";
import { synthesize } from "../../stacks/synthesize";
import { reopened } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { FILE_LOCK, holdLocks, locked } from "../locks";
import { holding, prepareTasks } from "../operation";
import type { Operation, Task } from "../operation";
import { sharedClients } from "../target";
import { CONFIGURATION_FILE, configurationOf } from "../terraform/configuration";
import type { Configuration } from "../terraform/configuration";
import { stackFolder } from "../terraform/places";
import { planDeploy } from "./deploy-plan";
import type { DeployReport, DeployRequest, PlanRequest } from "./deploy-plan";
import type { PlanReport } from "./plan-report";

type Planner = (ref: StackRef, report: DeployReport) => ReturnType<typeof planDeploy>;

/** A stack cannot be planned before the cluster that it needs exists. */
function tasksOf(refs: StackRef[], plan: Planner): Task<DeployReport>[] {
  const undeployed = new Set<string>();
  return refs.map((ref) => {
    const cluster = "clusterName" in ref ? ref.clusterName : undefined;
    const report: DeployReport = { stack: ref.name, cluster, applied: false };
    const needs = prerequisitesOf(ref);
    const prepare = async (): Promise<() => Promise<void>> => {
      report.plannedAfter = needs.find((name) => undeployed.has(name));
      if (report.plannedAfter) return async () => (await plan(ref, report)).execute();
      const { execute, isFirst } = await plan(ref, report);
      if (isFirst) undeployed.add(ref.name);
      return execute;
    };
    return { report, needs, prepare };
  });
}

/** Synthesizes for plain Terraform too. That also refuses a stack that has been lost or moved. */
function synthesized(project: Project, refs: StackRef[]): Map<string, string> {
  for (const outdir of unique([outputFolder(project), ...outputsOf(project)]))
    synthesize(project, outdir);
  const read = (name: string): string =>
    readFileSync(join(stackFolder(project, name), CONFIGURATION_FILE), "utf8");
  return new Map(refs.flatMap(({ kind, name }) => (kind === "access" ? [[name, read(name)]] : [])));
}

/** Plans the stacks. `execute` applies those plans. */
export function prepareDeploy(
  context: Context,
  request: DeployRequest = {},
): Promise<Operation<DeployReport>> {
  return prepareTasks(context, async (hold) => {
    const first = openYaml(placeIn(context));
    const before = projectFromYaml(first, placeIn(context));
    const names = selectStacks(stacksOf(before.settings), request.stacks).map(({ name }) => name);
    const lacking = await holdLocks(context, names, hold);
    // Whoever held a lock may have raised a version.
    const file = reopened(context, first);
    const project = file === first ? before : projectFromYaml(file, placeIn(context));
    const refs = names.length > 0 ? selectStacks(stacksOf(project.settings), names) : [];
    const texts = await locked(context, FILE_LOCK, () => synthesized(project, refs));
    const shared = sharedClients(context);
    return tasksOf(refs, async (ref, report) => {
      const [text, refusal] = [texts.get(ref.name), lacking.get(ref.name)];
      if (refusal) throw refusal;
      const configuration = text ? (JSON.parse(text) as Configuration) : undefined;
      return planDeploy(context, { project, ref, configuration, shared }, request, report, hold);
    });
  });
}

/** What a deploy would do. It changes no file of the project, and holds each lock only for its stack. */
export async function plan(context: Context, request: PlanRequest = {}): Promise<PlanReport[]> {
  const project = projectFromYaml(openYaml(placeIn(context)), placeIn(context));
  const refs = selectStacks(stacksOf(project.settings), request.stacks);
  checkedRecords(project);
  makePrivateFolder(project, "state");
  const shared = sharedClients(context);
  const planner: Planner = (ref, report) =>
    holding((hold) => {
      const configuration =
        ref.kind === "access" ? configurationOf(addStack(detachedRoot(), project, ref)) : undefined;
      return planDeploy(context, { project, ref, configuration, shared }, request, report, hold);
    });
  const operation = await prepareTasks(context, async () => tasksOf(refs, planner));
  await operation.discard();
  return operation.reports.map(({ applied, ...report }) => report);
}
