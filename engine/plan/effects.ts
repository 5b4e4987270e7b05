import type { PlannedChange } from "../terraform/plan-text";
import type { Views } from "../views";
import type { Effect } from "./effect";

/** Words a stack's changes. */
export function effectsOf(_views: Views, changes: PlannedChange[]): Effect[] {
  return changes.map(({ action, address }) => ({ type: "change", text: `${action} ${address}` }));
}
