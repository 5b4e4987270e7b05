import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import type { State } from "../terraform/state";
import type { Raise } from "./raises";
import type { RotateOptions } from "./selection";

/** What one `keyturn rotate --apply` is to do. */
export interface Job {
  /** With the new versions. */
  readonly project: Project;
  readonly ref: StackRef;
  readonly state: State;
  readonly raises: Raise[];
  /** The resources of users who have left the file, where their tokens must die too. */
  readonly departed: string[];
  readonly options: RotateOptions;
}
