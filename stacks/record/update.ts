import { awsAccountsOf } from "../aws-accounts";
import { stacksOf } from "../catalog";
import type { Project } from "../config/project";
import { readRecord, writeRecord } from "./file";

/** Records the project's stacks. */
export function updateRecord(project: Project): void {
  const records = readRecord(project);
  for (const { name, kind } of stacksOf(project.settings)) {
    const awsAccounts = { ...records[name]?.awsAccounts, ...awsAccountsOf(project.settings) };
    records[name] = kind === "certificates" ? { awsAccounts } : {};
  }
  writeRecord(project, records);
}
