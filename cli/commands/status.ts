import { durationSeconds } from "../../lib/core/duration";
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

const FAILING: Partial<Record<Row["status"], string>> = {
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
  const lasting = row.kind === "token" && row.issuedAt && row.status !== "unreachable";
  const expiry = left < 0 ? `${span(left)} ago` : `in ${span(left)}`;
  return [
    ...[row.stack, row.name, row.kind, row.fileVersion, row.deployedVersion],
    row.issuedAt && span(Date.now() - Date.parse(row.issuedAt)),
    row.expiresAt ? expiry : lasting && "never",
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
  const refs = selectStacks(project, names);
  const vanished = (names.length > 0 ? [] : compareWithRecord(project).vanished).map(
    (stack): Row => ({ stack, status: "removed", detail: `run keyturn remove ${stack}` }),
  );
  const due = (row: Row): boolean =>
    !FAILING[row.status] && Date.parse(row.expiresAt ?? "") <= Date.now() + within * 1000;
  const rows = [
    ...(await withProgress("Stacks", refs, 6, (ref) => rowsOf(project, ref))).flat(),
    ...vanished,
  ].map((row): Row => (due(row) ? { ...row, status: "expiring" } : row));

  const faults = new Set(rows.flatMap((row) => FAILING[row.status] ?? []));
  if (faults.size > 0) process.exitCode = 1;
  if (options.json) return printJson({ ok: faults.size === 0, rows });
  printTable("STACK NAME KIND FILE DEPLOYED AGE EXPIRES STATUS WHERE".split(" "), rows.map(cells));
  const details = rows.flatMap(({ stack, detail }) => (detail ? `${stack}: ${detail}` : []));
  new Set([...details, ...faults]).forEach((line) => note(line));
}
