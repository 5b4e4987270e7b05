import { awsAccountsOf } from "../aws-accounts";
import { CERTIFICATES, stacksOf } from "../catalog";
import { keyturnCommand } from "../command-lines";
import { InputError } from "../config/errors";
import type { Project } from "../config/project";
import { guardedCertificatesOf } from "../in-use-guards";
import { describeLocation, stateLocation } from "../state/location";
import type { StateLocation } from "../state/location";
import { namespacesOf } from "../webhook-namespaces";
import { readRecord, writeRecord } from "./file";
import type { StackRecord, StackRecords } from "./file";
import { fragmentOf, withRecordedState } from "./fragment";
import { retargetFault } from "./targets";
import { unrecordedFaults } from "./unrecorded";

export interface StateMove {
  readonly stack: string;
  readonly from: StateLocation;
  readonly to: StateLocation;
  /** The stack's record once it has moved. */
  readonly record: StackRecord;
}

export interface Comparison {
  /** Up to date, except for stacks that have vanished, moved or been retargeted. */
  readonly records: StackRecords;
  readonly vanished: string[];
  readonly moves: StateMove[];
  /** A fault for each stack that now names another cluster or Vault. */
  readonly retargeted: string[];
}

/** Holds the file against the record of what it used to say. */
export function compareWithRecord(project: Project): Comparison {
  const records = readRecord(project);
  const refs = stacksOf(project.settings);
  const names = new Set(refs.map(({ name }) => name));
  const vanished = Object.keys(records).filter((name) => !names.has(name));
  const moves: StateMove[] = [];
  const retargeted: string[] = [];

  for (const ref of refs) {
    const before = records[ref.name];
    const record = fragmentOf(project, ref);
    if (ref.kind === CERTIFICATES) {
      record.awsAccounts = awsAccountsOf(project);
      record.guarded = guardedCertificatesOf(project);
    }
    if (ref.kind === "webhooks") record.namespaces = namespacesOf(project, ref);
    const faults = before ? retargetFault(project, ref.name, before, record) : [];
    retargeted.push(...faults);
    if (faults.length > 0) continue;
    const to = stateLocation(project, ref.name);
    const from = before ? stateLocation(withRecordedState(project, before), ref.name) : to;
    if (describeLocation(from) === describeLocation(to)) records[ref.name] = record;
    else moves.push({ stack: ref.name, from, to, record });
  }
  return { records, vanished, moves, retargeted };
}

function moveFault(project: Project, [move, ...more]: StateMove[]): string[] {
  if (!move) return [];
  const [from, to] = [move.from, move.to].map(describeLocation);
  const others = more.length > 0 ? ` (and of ${more.length} more)` : "";
  return [
    `The state of ${move.stack}${others} is in ${from}, and Terraform would start from nothing in ${to}. Move it with "${keyturnCommand(project, "migrate")}", or undo the change.`,
  ];
}

function refuse(faults: string[]): void {
  if (faults.length > 0) throw new InputError(faults.join("\n"));
}

export function refuseMovedState(project: Project): void {
  const { moves, retargeted } = compareWithRecord(project);
  refuse([...moveFault(project, moves), ...retargeted]);
}

/** The file's stacks as records. Throws if one is lost or has moved, which would go unnoticed. */
export function checkedRecords(project: Project): StackRecords {
  const { records, vanished, moves, retargeted } = compareWithRecord(project);
  const lost = vanished.map(
    (name) =>
      `${name} is no longer in the configuration, but what it made lives on. Put it back, destroy it with "${keyturnCommand(project, "remove", name)}", or add --forget to leave it be.`,
  );
  refuse([...lost, ...unrecordedFaults(project), ...moveFault(project, moves), ...retargeted]);
  return records;
}

export function updateRecord(project: Project): void {
  writeRecord(project, checkedRecords(project));
}
