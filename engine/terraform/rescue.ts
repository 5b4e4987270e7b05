import { chmodSync, existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellLine } from "../../stacks/command-lines";
import { Obstacle } from "../operation";

/** Terraform prints the whole state when it can write it nowhere. OpenTofu's encrypted one is a line. */
const JSON_BLOCKS = /^\{\r?\n[^]*?(^\}|$(?![^]))|^\{.*"encrypted_data".*/gm;

/** Where a run's state belongs, and where else it may be kept. */
export interface Refuge {
  /** The state's file, if it is local. */
  readonly stateFile?: string;
  /** The stack's synthesized folder. */
  readonly stackDir: string;
  /** Folders to try, in order: the first may well be on the disk that is full. */
  readonly folders: string[];
  readonly binary: string;
}

export interface FailedRun {
  readonly dir: string;
  /** The state, if Terraform printed it. */
  readonly dump?: string;
}

/** Where Terraform puts a state that its backend would not take. */
export const ERRORED_FILE = "errored.tfstate";

/** Terraform's own advice is about text that keyturn withholds, and a file that it moves. */
const OWN_ADVICE = /^Error: Failed to persist state to backend[^]*?(?=^Error: |$(?![^]))/m;

export function splitDump(stderr: string): { said: string; dump?: string } {
  const dump = stderr.match(JSON_BLOCKS)?.find((block) => block.includes('"lineage"'));
  return { said: stderr.replace(JSON_BLOCKS, "").replace(OWN_ADVICE, ""), dump };
}

function keepIn(folder: string, state: string): string | undefined {
  let own: string | undefined;
  try {
    own = mkdtempSync(join(folder, "keyturn-rescued-"));
    writeFileSync(join(own, "rescued.tfstate"), state, { mode: 0o600 });
    return join(own, "rescued.tfstate");
  } catch {
    if (own) rmSync(own, { recursive: true, force: true });
    return undefined;
  }
}

/** Says how to put back a state that is kept in a file, or what to do without one. */
function obstacleOf({ stateFile, stackDir, binary }: Refuge, kept?: string): Obstacle {
  if (!kept) {
    return new Obstacle(
      "Terraform could not save its state, and no copy of it could be kept. Make room, copy the state's .backup over it if it is local, and deploy.",
    );
  }
  const terraform = shellLine(binary, `-chdir=${stackDir}`);
  const first = stateFile
    ? shellLine("cp", kept, stateFile)
    : `${terraform} init && ${terraform} ${shellLine("state", "push", kept)}`;
  return new Obstacle(
    `Terraform could not save its state. It is kept in ${kept}, which holds secrets. Mend the cause, put it back before any other command, and then delete it: ${first}`,
    first,
  );
}

/** Keeps a state that could not be saved in a private file. */
export function keepState(refuge: Refuge, state: string): Obstacle {
  let kept: string | undefined;
  // Half a state must not be put in the place of a whole one.
  const isWhole = /^\}$|^\{.*\}$/m.test(state);
  for (const folder of isWhole ? refuge.folders : []) kept ??= keepIn(folder, state);
  return obstacleOf(refuge, kept);
}

/** If Terraform could not save its state, keeps that, and says how to put it back. */
export function rescueState(refuge: Refuge, { dir, dump }: FailedRun): Obstacle | undefined {
  if (dump) return keepState(refuge, dump);
  const [errored, aside] = [join(dir, ERRORED_FILE), `${dir}.tfstate`];
  if (!existsSync(errored)) return undefined;
  // Terraform found room for this one, and moving it takes none.
  renameSync(errored, aside);
  chmodSync(aside, 0o600);
  return obstacleOf(refuge, aside);
}
