import { unique } from "../../lib/core/names";
import type { PlannedChange } from "./plan-text";

interface ResourceChange {
  readonly address: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly previous_address?: string;
  readonly change: {
    actions: string[];
    before: unknown;
    after: unknown;
    after_unknown: unknown;
    importing?: object;
  };
}

/** The paths at which a resource will differ, as far as the plan knows. */
function differences(before: unknown, after: unknown, unknown: unknown, path: string[]): string[] {
  if (unknown === true) return [];
  const isBranch = (value: unknown): boolean => typeof value === "object" && value !== null;
  if (!isBranch(before) && !isBranch(after)) {
    return (before ?? "") === (after ?? "") ? [] : [path.join(".")];
  }
  const at = (value: unknown, key: string): unknown =>
    (value as Record<string, unknown> | null)?.[key];
  return Object.keys({ ...(before as object), ...(after as object) }).flatMap((key) =>
    differences(at(before, key), at(after, key), at(unknown, key), [...path, key]),
  );
}

/** How the real object has come to differ, where that is why the plan changes it. */
function driftOf({ change }: ResourceChange, planned: string[] = []): string | undefined {
  if (change.actions[0] === "delete") return "was deleted";
  const drifted = new Set(differences(change.before, change.after, undefined, []));
  const undone = planned.filter((path) => drifted.has(path));
  // Only the argument is named: a key below it may be a secret's.
  const names = unique(undone.map((path) => path.split(".")[0]));
  return names.length > 0 ? `was changed: ${names.join(", ")}` : undefined;
}

function actionOf({ change, previous_address }: ResourceChange): string | undefined {
  if (change.actions.length > 1) return "replace";
  if (change.actions[0] !== "no-op") return change.actions[0];
  return change.importing ? "import" : previous_address && "move";
}

/** The changes in `terraform show -json` of a plan, without their values, which hold secrets. */
export function changesInJson(plan: {
  resource_changes?: ResourceChange[];
  resource_drift?: ResourceChange[];
}): PlannedChange[] {
  const drifted = new Map(plan.resource_drift?.map((each) => [each.address, each]));
  return (plan.resource_changes ?? []).flatMap((each) => {
    const { address, mode, type, name, change } = each;
    const action = actionOf(each);
    if (mode !== "managed" || !action) return [];
    const differing = differences(change.before, change.after, change.after_unknown, []);
    const seen = drifted.get(address);
    const [paths, drift] = [
      action === "update" ? differing : undefined,
      seen && driftOf(seen, differing),
    ];
    return { address, resource: `${type}.${name}`, type, action, paths, drift };
  });
}
