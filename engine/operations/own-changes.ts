import type { Resources } from "../../lib/rotation/manifest";
import type { PlannedChange } from "../terraform/plan-text";

/** The changes that are not a rotation of these resources, but some edit that is pending. */
export function foreignChanges(changes: PlannedChange[], own: Resources[]): PlannedChange[] {
  const remade = new Set(own.flatMap(({ issuer, delivery = [] }) => [...issuer, ...delivery]));
  const grants = new Set(own.flatMap(({ grant = [] }) => grant));
  const carried = own.flatMap(({ carriers = {} }) => Object.entries(carriers));

  return changes.filter(({ resource, action, paths }) => {
    if (remade.has(resource)) return false;
    if (action !== "update") return true;
    // Only a binding's subjects can change in place, as when overlapping accounts take turns.
    if (grants.has(resource)) return false;
    const allowed = carried.filter(([address]) => address === resource).map(([, names]) => names);
    const isAllowed = (path: string): boolean =>
      allowed.flat().some((name) => `.${path}.`.includes(`.${name}.`));
    return allowed.length === 0 || !paths?.every(isAllowed);
  });
}
