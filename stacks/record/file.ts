import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sync as writeAtomically } from "write-file-atomic";
import { z } from "zod";
import { text } from "../../lib/core/rules";
import { namespaceName } from "../../lib/kubernetes/names";
import { awsIdentityKeys } from "../config/aws-identity";
import { InputError } from "../config/errors";
import { shownPath } from "../config/project";
import type { Place } from "../config/project";
import { entryName } from "../config/shapes";

export const ORIGINAL_PROJECT = "original";

const stackRecord = z.strictObject({
  kind: z.string(),
  cluster: z.string().optional(),
  // Parts of the configuration, which its own schema checks when they are used.
  name: z.string(),
  state: z.unknown(),
  connection: z.unknown().optional(),
  vault: z.unknown().optional(),
  /** Every one ever used: Terraform needs it again to delete what it made there. */
  awsAccounts: z
    .record(z.string(), z.strictObject({ ...awsIdentityKeys, region: z.string().optional() }))
    .optional(),
  /** Every certificate ever named: one that has left the file is still checked for users. */
  guarded: z.array(text(entryName)).optional(),
  /** Every one ever created for webhooks: none is deleted when its last webhook leaves. */
  namespaces: z.record(namespaceName, z.enum(["created", "letGo"])).optional(),
});
const recordFile = z.object({
  format: z.literal(1),
  project: z.uuid().or(z.literal(ORIGINAL_PROJECT)).optional(),
  stacks: z.record(z.string(), stackRecord),
});
type RecordFile = z.output<typeof recordFile>;

/** What must be remembered of a stack after the file has stopped saying it. */
export type StackRecord = z.output<typeof stackRecord>;
export type StackRecords = Record<string, StackRecord>;

/** Beside the configuration, and committed with it. */
export function recordPath({ dir, id }: Place): string {
  return join(dir, `${id ?? "keyturn"}.stacks.json`);
}

/** Many stacks of a synth ask for the record, and checking it each time would be slow for a fleet. */
let lastRead: { json: string; record: RecordFile } | undefined;

function readFile(place: Place): RecordFile | undefined {
  const path = recordPath(place);
  if (!existsSync(path)) return undefined;
  try {
    const json = new TextDecoder().decode(readFileSync(path));
    if (lastRead?.json !== json) lastRead = { json, record: recordFile.parse(JSON.parse(json)) };
    return lastRead.record;
  } catch {
    throw new InputError(
      `${shownPath(path)} is damaged, perhaps by a merge; restore it from version control`,
    );
  }
}

export function readRecord(place: Place): StackRecords {
  return { ...readFile(place)?.stacks };
}

/** Tells this project from another of the same name. All that have no id of their own share one. */
export function projectIdOf(place: Place): string {
  return readFile(place)?.project ?? ORIGINAL_PROJECT;
}

/** Leaves the file alone when it says the same, whatever its layout. */
export function writeRecord(place: Place, stacks: StackRecords): void {
  const sorted = Object.fromEntries(Object.entries(stacks).sort(([a], [b]) => (a < b ? -1 : 1)));
  const before = readFile(place);
  // Only a new record gets an id: two checkouts of an old one would each draw their own. A plain
  // object's folder may be made anew for every run.
  const project = before || place.file === undefined ? before?.project : randomUUID();
  const record = recordFile.parse({ format: 1, project, stacks: sorted });
  if (JSON.stringify(record.stacks) === JSON.stringify(before?.stacks ?? {})) return;
  writeAtomically(recordPath(place), `${JSON.stringify(record, null, 2)}\n`);
}
