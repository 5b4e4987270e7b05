import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../stacks/config/project";
import type { Context } from "../context";
import type { Hold } from "../operation";
import type { Block, Configuration } from "./configuration";
import { refugeOf } from "./places";
import { ERRORED_FILE, keepState } from "./rescue";
import { isManaged } from "./slices";
import type { Slicer } from "./slices";
import { StackRun } from "./stack-run";
import type { Run } from "./stack-run";
import type { StateLock } from "./state-lock";
import { WholeState } from "./whole-state";

/** The two ways to run Terraform on some of a stack's addresses. */

export interface Part {
  /** What it is run for. */
  readonly roots: string[];
  /** Those, with what they refer to. */
  readonly closure: Set<string>;
  /** Those of them that no earlier part has. */
  readonly own: string[];
}

export interface Way {
  /** The most addresses in a part. */
  readonly size: number;
  /** Whether parts can be applied at the same time, and leave each other's plans valid. */
  readonly independent: boolean;
  open(part: Part, hold: Hold): Run;
  /** Is called once all parts have ended, well or not. */
  finish?(): void;
}

export interface Setting {
  readonly context: Context;
  readonly project: Project;
  readonly name: string;
  readonly configuration: Configuration;
  readonly slicer: Slicer;
}

/** With this many `-target` flags, a command line is still far below the system's limit. */
export const MOST_TARGETS = 4000;

/** About 50 users. */
export const MOST_IN_SLICE = 300;

/** Should its folder outlive a killed run, an apply without -target there must fail. */
const ONLY_A_PART = {
  lifecycle: {
    precondition: {
      condition: '${path.module == ""}',
      error_message: "This is only a part of the stack. Applying it would destroy the other users.",
    },
  },
};

/** By `-target`, on the stack's own backend. */
export function byTargets({ context, project, name, configuration, slicer }: Setting): Way {
  const open = ({ roots }: Part, hold: Hold): Run => {
    const outputs = Object.keys(configuration.output ?? {});
    const slice = slicer.sliceOf(
      slicer.closureOf([...roots, ...outputs.map((each) => `output.${each}`)]),
    );
    const targets = roots.filter((each) => isManaged(each) || each.startsWith("data."));
    const kept = targets.find((each) => isManaged(each) && slicer.has(each));
    // A targeted run changes only the outputs that depend on a target.
    const output = outputs.map((each): [string, Block] => {
      const depends_on = kept && roots.includes(`output.${each}`) ? [kept] : undefined;
      return [each, { ...slice.output?.[each], depends_on }];
    });
    const terraform_data = { ...slice.resource?.terraform_data, partial: ONLY_A_PART };
    const run = new StackRun(context, project, name, hold).write({
      ...slice,
      resource: { ...slice.resource, terraform_data },
      output: output.length > 0 ? Object.fromEntries(output) : undefined,
    });
    return {
      plan: (scope) => run.plan({ ...scope, targets }),
      apply: () => run.apply(),
      get text() {
        return run.text;
      },
    };
  };
  return { size: MOST_TARGETS, independent: false, open };
}

/**
 * On a slice of a local state. Terraform rewrites all of such a state after each resource, so that ten
 * small ones take a fraction of the time of one large one.
 */
export function bySlices({ context, project, name, slicer }: Setting, lock: StateLock): Way {
  const whole = new WholeState(lock);
  const applying = new Set<() => void>();
  let nextSave = 0;
  const save = (): void => {
    const started = Date.now();
    if (started < nextSave) return;
    for (const collect of applying) collect();
    try {
      whole.save();
    } catch {
      // The last save tells of it, if it fails too.
    }
    // A large state is saved less often, so that this takes a tenth of the time at most.
    nextSave = Date.now() + 10 * (Date.now() - started);
  };

  const open = ({ closure, own }: Part, hold: Hold): Run => {
    let unsaved: string | undefined;
    const run = new StackRun(context, project, name, hold, {
      lockedFile: lock.file,
      rescue: ({ dir, dump }) => {
        const errored = join(dir, ERRORED_FILE);
        unsaved = dump ?? (existsSync(errored) ? readFileSync(errored, "utf8") : undefined);
        return unsaved ? new Error("keyturn has saved the state in its place.") : undefined;
      },
    });
    const slice = slicer.sliceOf(closure);
    run.write({ ...slice, terraform: { ...slice.terraform, backend: undefined } });
    const file = join(run.dir, "terraform.tfstate");
    const collect = (): void => void whole.merge(unsaved ?? readFileSync(file, "utf8"), own);
    return {
      plan: (scope) => {
        writeFileSync(file, whole.text(closure));
        return run.plan(scope);
      },
      apply: () => {
        applying.add(collect);
        const timer = setInterval(save, 100);
        return run.apply().finally(() => {
          clearInterval(timer);
          applying.delete(collect);
          collect();
          save();
        });
      },
      get text() {
        return run.text;
      },
    };
  };
  const finish = (): void => {
    try {
      whole.finish();
    } catch {
      throw keepState(refugeOf(context, project, name), whole.text());
    }
  };
  return { size: MOST_IN_SLICE, independent: true, open, finish };
}
