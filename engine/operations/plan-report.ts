import type { Report } from "../operation";
import type { Effect } from "../plan/effect";

/** What a deploy would do to one stack. It has work if it has an effect, or waits for another stack. */
export interface PlanReport extends Report {
  /** The stack's cluster in the file. */
  readonly cluster?: string;
  effects?: Effect[];
  /** Terraform's own words, if it was asked. */
  terraform?: string;
  /** The stack that must exist before this one can be planned. A deploy then applies it with no further question. */
  plannedAfter?: string;
}
