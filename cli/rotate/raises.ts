import type { StackRef } from "../../stacks/catalog";
import { deployCommand } from "../../stacks/command-lines";
import { InputError } from "../../stacks/config/errors";
import type { Project } from "../../stacks/config/project";
import type { Item } from "../inventory";
import { readWebhookObjects } from "../webhooks/objects";
import { lagsBehind } from "../webhooks/trust";
import type { Subject } from "./as-deployed";
import type { RotateOptions } from "./selection";

export interface Raise extends Subject {
  readonly from: number;
  readonly to: number;
}

/** Whether a step of one leaves the old credential working. */
export function overlaps({ kind, holder }: Item): boolean {
  return kind === "ca" || holder?.rotation === "overlap";
}

/** Whether the credential that was delivered before the raise still works after it. */
export function oldStillWorks({ item, from, to }: Raise): boolean {
  return overlaps(item) && to - from === 1;
}

export function raiseOf(subject: Subject, { revoke, resume }: RotateOptions): Raise {
  const { item, deployed = 0 } = subject;
  const step = revoke && overlaps(item) ? (item.kind === "ca" ? 3 : 2) : 1;
  if (resume) {
    // The raise in the file may be too small to revoke, or may not cover this item.
    const to = Math.max(item.version, deployed + (revoke ? step : 0));
    return { ...subject, from: deployed, to };
  }
  // From the higher of the two: in a stale checkout, the file's next version may be the leaked one.
  const from = Math.max(item.version, deployed);
  return { ...subject, from, to: from + step };
}

export function undeployedError(name: string, ref: StackRef): InputError {
  return new InputError(`${name} is not deployed; run "${deployCommand(ref)}".`);
}

/** The raises that can be applied now. After a leak, what was never deployed is passed over. */
export function raisesToApply(ref: StackRef, subjects: Subject[], options: RotateOptions): Raise[] {
  const { revoke, resume } = options;
  // An apply that failed halfway may have left no account, and so no version.
  const ready = subjects.filter(
    ({ deployed, addresses }) => deployed !== undefined || (resume && addresses.length > 0),
  );
  const missing = subjects.find((subject) => !ready.includes(subject));
  if (missing && (ready.length === 0 || !revoke)) throw undeployedError(missing.item.name, ref);

  return ready.map((subject) => raiseOf(subject, options));
}

/** A second step on top of one that has not arrived would end the overlap. */
export async function refuseDoubleStep(
  project: Project,
  ref: StackRef,
  raises: Raise[],
): Promise<void> {
  const overlapping = raises.filter(({ item }) => overlaps(item));
  const ofCa = overlapping.some(({ item }) => item.kind === "ca");
  const inCluster = ofCa ? await readWebhookObjects(project, ref) : undefined;
  const unfinished = overlapping.find(({ item, deployed = 0 }) => {
    const objects = inCluster?.get(item.name);
    return item.version > deployed || (objects && lagsBehind(objects, deployed));
  });
  if (!unfinished) return;
  throw new InputError(
    `${unfinished.item.name} has a raise that is not deployed, and a second one would end the overlap. Apply it with --resume first.`,
  );
}
