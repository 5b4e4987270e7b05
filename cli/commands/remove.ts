import { rmSync } from "node:fs";
import { join } from "node:path";
import { CERTIFICATES } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { ConfigError, InputError, messageOf } from "../../stacks/config/errors";
import {
  configPath,
  openYaml,
  placeOf,
  projectFromYaml,
  shownPath,
} from "../../stacks/config/project";
import type { Place } from "../../stacks/config/project";
import type { YamlFile } from "../../stacks/config/yaml-file";
import { hasKey, without } from "../../stacks/edit/edits";
import { outputsOf } from "../../stacks/output";
import { readRecord, recordPath, writeRecord } from "../../stacks/record/file";
import type { StackRecords } from "../../stacks/record/file";
import { compareWithRecord } from "../../stacks/record/update";
import { ConfigEdit, FILE_LOCK, refreshOutput } from "../config-file";
import { locked } from "../locks";
import { Demolition } from "../remove/destroy";
import { selectRemoval } from "../remove/selection";
import type { Removal } from "../remove/selection";
import { confirm, Declined, note, printJson } from "../terminal";

export interface RemoveOptions {
  readonly forget?: boolean;
  readonly clusterGone?: boolean;
  readonly undeployed?: boolean;
  readonly yes?: boolean;
  readonly json?: boolean;
}

interface Outcome {
  readonly destroyed: string[];
  readonly purged: string[];
  readonly forgotten: string[];
}

/** The file may be broken by the very thing that is being removed, such as a deleted kubeconfig. */
function knownStacks(file: YamlFile): StackRecords {
  try {
    return compareWithRecord(projectFromYaml(file, configPath())).records;
  } catch (error) {
    const records = readRecord(placeOf(configPath()));
    if (!(error instanceof ConfigError) || Object.keys(records).length === 0) throw error;
    return records;
  }
}

function dropRecords(place: Place, { stacks }: Removal): void {
  const kept = Object.entries(readRecord(place)).filter(
    ([name]) => !stacks.some(([gone]) => gone === name),
  );
  writeRecord(place, Object.fromEntries(kept));
  for (const outdir of outputsOf(place)) {
    for (const [name] of stacks)
      rmSync(join(outdir, "stacks", name), { recursive: true, force: true });
  }
}

async function destroyAll(
  place: Place,
  removal: Removal,
  options: RemoveOptions,
  outcome: Outcome,
): Promise<void> {
  const jobs = new Map<string, Demolition>();
  for (const [name, record] of removal.stacks) {
    const job = await Demolition.of(place, name, record, options);
    if (options.clusterGone) await job.refuseLiveCluster();
    jobs.set(name, job);
    note(`${name}: ${job.resourceCount} resources, ${job.vaultPaths.length} of them Vault entries`);
  }
  await confirm(
    `Destroy all of this, and take ${removal.path.join(".")} out of the file?`,
    options.yes,
  );

  const unpurged: string[] = [];
  try {
    for (const [name, job] of jobs) {
      note(`Destroying ${name}…`);
      await locked(place, name, () => job.destroy());
      outcome.destroyed.push(name);
    }
  } finally {
    for (const job of jobs.values()) {
      await job.purgeVault().then(
        () => outcome.purged.push(...job.vaultPaths),
        (error: unknown) => {
          note(`Vault was not purged: ${messageOf(error)}`);
          unpurged.push(...job.vaultPaths);
        },
      );
    }
  }
  if (unpurged.length > 0) {
    throw new Error(`Make sure that Vault has no versions left of ${unpurged.join(", ")}.`);
  }
}

function report(target: string, options: RemoveOptions, outcome: Outcome, error?: string): void {
  const place = placeOf(configPath());
  const next = error && keyturnCommand("remove", target);
  if (error) process.exitCode = 1;
  if (options.json) return printJson({ ok: !error, ...outcome, error, next });
  if (error) note(error);
  if (outcome.purged.length > 0) console.log(`Vault entries purged: ${outcome.purged.length}.`);
  if (outcome.destroyed.length > 0) console.log(`Destroyed ${outcome.destroyed.join(", ")}.`);
  if (outcome.forgotten.length > 0)
    console.log(`Forgot ${outcome.forgotten.join(", ")}, and destroyed nothing.`);
  if (!error)
    return console.log(`Commit ${shownPath(configPath())} and ${shownPath(recordPath(place))}.`);
  console.log(`The file is unchanged, and what is left may still work. To finish: ${next}`);
  if (target !== CERTIFICATES) console.log("If the cluster no longer exists, add --cluster-gone.");
}

export async function remove(target: string, options: RemoveOptions): Promise<void> {
  const place = placeOf(configPath());
  const file = openYaml(configPath());
  const { clusters } = (file.data ?? {}) as { clusters?: object };
  const removal = selectRemoval(
    knownStacks(file),
    Object.keys(clusters ?? {}),
    target,
    options.forget,
  );
  const outcome: Outcome = { destroyed: [], purged: [], forgotten: [] };

  if (options.forget) {
    await locked(place, FILE_LOCK, () => dropRecords(place, removal));
    outcome.forgotten.push(...removal.stacks.map(([name]) => name));
    if (hasKey(file, removal.path)) note(`${removal.path.join(".")} is still in the file.`);
    return report(target, options, outcome);
  }
  // Before anything is destroyed, make sure that the file can do without it.
  const edit = new ConfigEdit(file, (text) => without(text, removal.path));
  try {
    await destroyAll(place, removal, options, outcome);
  } catch (error) {
    if (error instanceof InputError || error instanceof Declined) throw error;
    return report(target, options, outcome, messageOf(error));
  }
  await edit.write(() => dropRecords(place, removal));
  await refreshOutput();
  report(target, options, outcome);
}
