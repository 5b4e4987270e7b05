import type { PlannedChange } from "./plan-text";

interface ResourceChange {
  readonly address: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly change: { actions: string[]; before: unknown; after: unknown; after_unknown: unknown };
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

/** The changes in `terraform show -json` of a plan, without their values, which hold secrets. */
export function changesInJson(plan: { resource_changes?: ResourceChange[] }): PlannedChange[] {
  return (plan.resource_changes ?? [])
    .filter(({ mode, change }) => mode === "managed" && change.actions[0] !== "no-op")
    .map(({ address, type, name, change: { actions, before, after, after_unknown } }) => {
      const action = actions.length > 1 ? "replace" : actions.join();
      const paths = action === "update" ? differences(before, after, after_unknown, []) : undefined;
      return { address, resource: `${type}.${name}`, type, action, paths };
    });
}
