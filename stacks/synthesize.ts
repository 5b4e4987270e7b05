import { App } from "cdktf";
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

/** Writes a project's stacks to its output folder, or to the one that the cdktf CLI asks for. */
export function synthesize(
  project: Project,
  outdir = process.env.CDKTF_OUTDIR ?? outputFolder(project),
): Synthesized {
  mkdirSync(outdir, { recursive: true });
  const app = new App({ outdir, stackTraces: false });
  const stacks = addProjectStacks(app, project);
  // These stacks never refer to each other's resources.
  stacks.forEach(skipCrossStackSearch);
  stacks.forEach(resolveOnlyOnce);
  withoutStackTraces(() => app.synth());
  claimOutput(project, outdir);
  return { outdir, stacks: stacks.map((stack) => stack.node.id) };
}
