import { unique } from "../../lib/core/names";
import { suggest } from "../../lib/core/validation";
import type { KindName } from "../../lib/rotation/manifest";
import { entriesOf, isPattern, selectStacks, stacksOf } from "../../stacks/catalog";
import type { FileEntry, StackRef } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import type { Usable } from "../../stacks/config/usable";
import { readRecord } from "../../stacks/record/file";
import type { StackRecord } from "../../stacks/record/file";
import { revive, withRecordedState } from "../../stacks/record/fragment";
import { kindOf } from "../kinds";
import type { Choice, RotateRequest } from "./raises";

/** Which stacks and entries a request to rotate stands for. */

export interface Subject extends Choice {
  readonly project: Project;
  readonly ref: StackRef;
  /** The mistake in its part of the file or the record. */
  readonly fault?: Error;
  /** Whether keyturn deletes its accounts itself, before it asks Terraform for new ones. */
  readonly killsFirst: boolean;
}

export function isFleet({ stacks }: RotateRequest): boolean {
  return stacks.length > 1 || stacks.some(isPattern);
}

export function killsFirst({ kind }: StackRef, request: RotateRequest): boolean {
  const { revoke, apply, resume, kinds = [] } = request;
  return kind === "access" && !!revoke && !!(apply || resume) && kinds.length === 0;
}

export function namesOf({ name, alias }: FileEntry): string[] {
  return alias ? [name, alias] : [name];
}

type Candidate = Pick<Subject, "project" | "ref" | "fault"> & { readonly name: string };

/** After a leak, also the stacks that have left the file, and each with the state that it was deployed with. */
export function stacksFor({ project, broken = [] }: Usable, request: RotateRequest): Candidate[] {
  // A damaged record must stop any rotation before the file is written.
  const records = readRecord(project);
  const sound = stacksOf(project.settings).map((ref) => {
    // A leak must not wait for an edit of `name` or `state` to be sorted out.
    const record = request.revoke && records[ref.name];
    return { name: ref.name, ref, project: record ? withRecordedState(project, record) : project };
  });
  const inFile = [...sound, ...broken.map((each) => ({ ...each, name: each.ref.name, project }))];
  const revived = ([name, record]: [string, StackRecord]): Candidate => {
    try {
      return { name, ...revive(project, name, record) };
    } catch (error) {
      const ref = { name, kind: "access", clusterName: name, cluster: {} } as const;
      return { name, project, ref, fault: error as Error };
    }
  };
  const vanished = Object.entries(request.revoke ? records : {}).filter(
    ([name, { kind }]) => kind === "access" && !inFile.some((each) => each.name === name),
  );
  return [...inFile, ...vanished.map(revived)];
}

export function chosenKinds(
  stack: string,
  entries: FileEntry[],
  { kinds = [], revoke, all }: RotateRequest,
): KindName[] {
  for (const kind of kinds) {
    const lacking = entries.filter((entry) => !entry.kinds.includes(kind));
    if (lacking.length === 0 || (all && lacking.length < entries.length)) continue;
    throw new InputError(
      `${all ? stack : lacking[0]?.name} has no ${kindOf({ kind }).title}; leave out --${kind}.`,
    );
  }
  if (kinds.length > 0) return kinds;
  const offered = unique(entries.flatMap((entry) => entry.kinds));
  return offered.filter((kind) => (revoke ? kindOf({ kind }).revokes : !kindOf({ kind }).title));
}

/** Throws for a name that is neither in these stacks' entries nor among those found elsewhere. */
export function refuseUnknown(
  { names = [] }: RotateRequest,
  subjects: Pick<Choice, "entries">[],
  found: string[] = [],
  advice = "",
): void {
  const entries = subjects.flatMap((each) => each.entries);
  const known = new Set([...entries.flatMap(namesOf), ...found]);
  const unknown = names.find((name) => !known.has(name));
  if (unknown === undefined) return;
  const offered = unique(entries.map(({ name }) => name));
  throw new InputError(`There is no entry "${unknown}"; ${suggest(unknown, offered)}${advice}`);
}

export function chooseSubjects(usable: Usable, request: RotateRequest): Subject[] {
  const { names = [], kinds = [], all, revoke } = request;
  if (all && names.length > 0) throw new InputError("Give names or --all, not both.");
  const candidates = selectStacks(stacksFor(usable, request), request.stacks)
    .map((each) => ({
      ...each,
      entries: each.fault ? [] : entriesOf(each.project.settings, each.ref),
      // What cannot be read may hold the name.
      killsFirst: killsFirst(each.ref, request) || (!!each.fault && (!!all || !isFleet(request))),
    }))
    .filter((each) => each.entries.length > 0 || each.killsFirst);
  if (candidates.length === 0)
    throw new InputError(`${request.stacks.join(", ")} has nothing to rotate.`);
  // A section that is itself the entry leaves nothing to choose.
  const open = candidates.find(({ entries }) => entries[0]?.path.length !== 0);
  if (open && !all && names.length === 0) {
    const some = open.entries.slice(0, 10).map(({ name }) => name);
    throw new InputError(`Name what to rotate (${some.join(", ")}), or pass --all.`);
  }
  // Someone who has left the file may still have a token, which only a look can tell.
  const hasTokens = candidates.some(({ ref }) => ref.kind === "access");
  const advice = revoke && hasTokens ? ". For someone who has left the file, add --apply." : "";
  if (!candidates.some((each) => each.killsFirst)) refuseUnknown(request, candidates, [], advice);

  const asked = new Set(names);
  const isNamed = (entry: FileEntry): boolean =>
    names.length === 0 || namesOf(entry).some((name) => asked.has(name));
  const hasKinds = (entry: FileEntry): boolean => kinds.every((each) => entry.kinds.includes(each));
  const chosen = candidates
    .map((each) => ({ ...each, named: each.entries.filter(isNamed) }))
    .filter((each) => each.named.length > 0 || each.killsFirst);
  // If no stack has the kind, the first one says so.
  const fitting = chosen.filter(({ named }) => named.some(hasKinds) || named.length === 0);
  return (fitting.length > 0 ? fitting : chosen).map((each) => ({
    ...each,
    kinds: each.killsFirst ? ["token"] : chosenKinds(each.name, each.named, request),
  }));
}
