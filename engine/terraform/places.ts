import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Project } from "../../stacks/config/project";
import { makePrivateFolder, outputFolder, privateFolder } from "../../stacks/folders";
import { isForeignOutput } from "../../stacks/output";
import { stateLocation } from "../../stacks/state/location";
import type { Context } from "../context";
import type { Refuge } from "./rescue";
import { binaryOf } from "./run";

export function stackFolder(project: Project, name: string): string {
  return join(outputFolder(project), "stacks", name);
}

/** The folder that keeps a stack's providers and lock file between runs. */
export function homeOf(project: Project, name: string): string {
  // A run must not disturb the backend that another file's output is set up for.
  return isForeignOutput(project, outputFolder(project))
    ? join(privateFolder(project, "stacks"), name)
    : stackFolder(project, name);
}

export function refugeOf({ env }: Context, project: Project, name: string): Refuge {
  const { type, place } = stateLocation(project, name);
  return {
    stateFile: type === "local" ? place : undefined,
    stackDir: stackFolder(project, name),
    folders: [makePrivateFolder(project, "state"), env.HOME ?? [], tmpdir(), "/dev/shm"].flat(),
    binary: binaryOf(env),
  };
}
