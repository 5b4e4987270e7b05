import { App } from "cdktf";
import type { TerraformStack } from "cdktf";
import { mkdirSync } from "node:fs";
import {
  resolveOnlyOnce,
  skipCrossStackSearch,
  withoutStackTraces,
} from "../lib/core/cdktf-internals";
import { addProjectStacks } from "./add-stacks";
import type { Project } from "./config/project";
import { outputFolder } from "./folders";
import { claimOutput } from "./output";

export interface Synthesized {
  readonly outdir: string;
  readonly stacks: string[];
}

/** Makes stacks quick to synthesize, once. They never refer to each other's resources. */
export function hasten(stack: TerraformStack): void {
  skipCrossStackSearch(stack);
  resolveOnlyOnce(stack);
}

/** Writes a project's stacks to its output folder, or to the one that the cdktf CLI asks for. */
export function synthesize(
  project: Project,
  outdir = process.env.CDKTF_OUTDIR ?? outputFolder(project),
): Synthesized {
  mkdirSync(outdir, { recursive: true });
  const app = new App({ outdir, stackTraces: false });
  const stacks = addProjectStacks(app, project);
  stacks.forEach(hasten);
  withoutStackTraces(() => app.synth());
  claimOutput(project, outdir);
  return { outdir, stacks: stacks.map((stack) => stack.node.id) };
}
