import { rmSync } from "node:fs";
import { join } from "node:path";
import { stacksOf } from "../../stacks/catalog";
import { ConfigError } from "../../stacks/config/errors";
import { valueAt } from "../../stacks/config/paths";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Place, Project } from "../../stacks/config/project";
import { rotationsOf } from "../../stacks/config/rotations";
import type { YamlFile } from "../../stacks/config/yaml-file";
import { hasKey, without } from "../../stacks/edit/remove-key";
import { outputsOf } from "../../stacks/output";
import { readRecord, writeRecord } from "../../stacks/record/file";
import { compareWithRecord } from "../../stacks/record/update";
import { ConfigEdit, refreshOutput } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { FILE_LOCK, locked } from "../locks";
import { prepareTasks } from "../operation";
import type { Operation, Task } from "../operation";
import { prepareDemolition } from "./destroy";
import type { Demolition, RemovalReport } from "./destroy";
import { selectRemoval } from "./removal";
import type { RemoveRequest } from "./removal";

/** The file may be broken by the very thing that is being removed, such as a deleted kubeconfig. */
function projectIfSound(file: YamlFile, place: Place): Project | undefined {
  try {
    return projectFromYaml(file, place);
  } catch (error) {
    if (!(error instanceof ConfigError) || Object.keys(readRecord(place)).length === 0) throw error;
    return undefined;
  }
}

function dropRecords(place: Place, stacks: string[]): void {
  const kept = Object.entries(readRecord(place)).filter(([name]) => !stacks.includes(name));
  writeRecord(place, Object.fromEntries(kept));
  for (const outdir of outputsOf(place)) {
    for (const name of stacks)
      rmSync(join(outdir, "stacks", name), { recursive: true, force: true });
  }
}

/** Reads what is deployed. `execute` destroys it, purges Vault, and takes the entry out of the file. */
export async function prepareRemoval(
  context: Context,
  request: RemoveRequest,
): Promise<Operation<RemovalReport>> {
  const place = placeIn(context);
  const file = openYaml(place);
  const clusters = Object.keys(valueAt(file.data, ["clusters"]) ?? {});
  const project = projectIfSound(file, place);
  const records = project ? compareWithRecord(project).records : readRecord(place);
  const { stacks, paths } = selectRemoval(place, records, clusters, request);
  const names = stacks.map(([name]) => name);
  // From the bottom up, so that an alias leaves before its anchor.
  paths.sort((a, b) => file.lineOf(b) - file.lineOf(a));
  // Before anything is destroyed, make sure that the file can do without it.
  const edit = request.forget
    ? undefined
    : new ConfigEdit(context, file, (text) =>
        [...paths, ...names.map(rotationsOf)].reduce(without, text),
      );
  for (const path of paths)
    if (!edit && hasKey(file, path)) context.note?.(`${path.join(".")} is still in the file.`);

  const demolitions: Demolition[] = [];
  const tasks = stacks.map(([stack, record], index): Task<RemovalReport> => {
    const report = { stack, names: [], kept: [], entries: [], purged: [], destroyed: false };
    const prepare = async (): Promise<() => Promise<void>> => {
      if (!edit) return async () => undefined;
      const ref = project && stacksOf(project.settings).find(({ name }) => name === stack);
      const inFile = project && ref && { project, ref };
      const demolition = await prepareDemolition(context, record, request, report, inFile);
      demolitions.push(demolition);
      return demolition.destroy;
    };
    const earlier = stacks.slice(0, index).filter(([, { cluster }]) => cluster === record.cluster);
    return { report, needs: earlier.map(([name]) => name), prepare };
  });
  const operation = await prepareTasks(context, async () => tasks);

  const execute = async (): Promise<RemovalReport[]> => {
    const reports = await operation.execute();
    for (const demolition of demolitions.splice(0)) await demolition.purge();
    if (reports.some(({ error }) => error)) return reports;
    const drop = (): void => dropRecords(place, names);
    await (edit
      ? edit.write(drop).then(() => refreshOutput(context))
      : locked(context, FILE_LOCK, drop));
    return reports;
  };
  return { ...operation, execute };
}
