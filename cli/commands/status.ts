import { durationSeconds } from "../../lib/core/duration";
import { keyturnCommand } from "../../stacks/command-lines";
import { InputError } from "../../stacks/config/errors";
import { loadProject } from "../../stacks/config/project";
import { compareWithRecord, refuseMovedState } from "../../stacks/record/update";
import { selectStacks } from "../config-file";
import { rowsOf } from "../status/rows";
import type { Row } from "../status/rows";
import { note, printJson, printTable, withProgress } from "../terminal";

export interface StatusOptions {
  readonly json?: boolean;
  readonly expiringWithin?: string;
}

const WARNINGS: Partial<Record<Row["status"], string>> = {
  stale: "The file is behind what is deployed: pull before you deploy.",
  expiring: "Something has expired, or soon will: deploy its stack to renew what is due.",
  unreachable: "Something could not be read.",
};

function span(milliseconds: number): string {
  const minutes = Math.floor(Math.abs(milliseconds) / 60_000);
  if (minutes < 120) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

function cells(row: Row): string[] {
  const left = Date.parse(row.expiresAt ?? "") - Date.now();
  const expiry = left < 0 ? `${span(left)} ago` : `in ${span(left)}`;
  return [
    ...[row.stack, row.name, row.kind, row.fileVersion, row.deployedVersion],
    row.issuedAt && span(Date.now() - Date.parse(row.issuedAt)),
    row.expiresAt ? expiry : row.neverExpires && "never",
    ...[row.status, row.location],
  ].map((cell) => String(cell || "-"));
}

export async function status(names: string[], options: StatusOptions): Promise<void> {
  const within = options.expiringWithin === undefined ? 0 : durationSeconds(options.expiringWithin);
  if (Number.isNaN(within)) {
    throw new InputError(`"${options.expiringWithin}" is not a length of time; write it like 30d.`);
  }
  const project = loadProject();
  refuseMovedState(project);
  const isAsked = (name: string): boolean => names.length === 0 || names.includes(name);
  const gone = compareWithRecord(project).vanished.filter(isAsked);
  const present = names.filter((name) => !gone.includes(name));
  const refs = selectStacks(project, present).filter(({ name }) => isAsked(name));
  const vanished = gone.map((stack): Row => ({
    stack,
    status: "removed",
    detail: `run ${keyturnCommand("remove", stack)}`,
  }));
  const due = (row: Row): boolean =>
    !WARNINGS[row.status] && Date.parse(row.expiresAt ?? "") <= Date.now() + within * 1000;
  const rows = [
    ...(await withProgress("Stacks", refs, 6, (ref) => rowsOf(project, ref))).flat(),
    ...vanished,
  ].map((row): Row => (due(row) ? { ...row, status: "expiring" } : row));

  // Unasked, an expiry is no failure: a scheduled job must get on to the deploy that renews.
  const fails = (row: Row): boolean =>
    row.status === "expiring" ? options.expiringWithin !== undefined : row.status in WARNINGS;
  const ok = !rows.some(fails);
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, rows });
  printTable("STACK NAME KIND FILE DEPLOYED AGE EXPIRES STATUS WHERE".split(" "), rows.map(cells));
  const details = rows.flatMap(({ stack, detail }) => (detail ? `${stack}: ${detail}` : []));
  const warnings = rows.flatMap((row) => WARNINGS[row.status] ?? []);
  new Set([...details, ...warnings]).forEach((line) => note(line));
}
