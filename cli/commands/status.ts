import * as engine from "../../engine";
import type { Row } from "../../engine";
import { ambientContext } from "../conduct";
import type { OutputOptions } from "../conduct";
import { note, printJson, printTable } from "../terminal";

export type StatusOptions = OutputOptions & engine.StatusRequest;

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

export async function status(stacks: string[], options: StatusOptions): Promise<void> {
  const { ok, rows } = await engine.status(ambientContext(), { ...options, stacks });
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, rows });
  printTable([
    "STACK NAME KIND FILE DEPLOYED AGE EXPIRES STATUS WHERE".split(" "),
    ...rows.map(cells),
  ]);
  const details = rows.flatMap(({ stack, detail }) => (detail ? `${stack}: ${detail}` : []));
  const warnings = rows.flatMap((row) => WARNINGS[row.status] ?? []);
  new Set([...details, ...warnings]).forEach((line) => note(line));
}
