import { App } from "cdktf";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makePrivateFolder, outputFolder, privateFolder } from "../../stacks/folders";
import type { Project } from "../../stacks/config/project";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { isForeignOutput } from "../../stacks/output";
import { stateLocation } from "../../stacks/state/location";
import type { Context } from "../context";
import type { Hold } from "../operation";
import { changesInJson } from "./plan-json";
import { changesIn } from "./plan-text";
import type { PlannedChange } from "./plan-text";
import { scratchFolder, startTerraform, terraform } from "./run";
import type { RunOptions, Started } from "./run";

const LOCK_FILE = ".terraform.lock.hcl";
const PLAN_FILE = "tfplan";
const PATIENCE = "-lock-timeout=2m";
const NEEDS_INIT = /(terraform|tofu)\s+init|plugins are not installed/;

export interface Scope {
  readonly targets?: string[];
  readonly replace?: string[];
  readonly destroy?: boolean;
  /** Goes by the state, without reading what exists. Data sources are still read. */
  readonly skipRefresh?: boolean;
  /**
   * Saves the plan, which then tells each update's paths, and holds no lock until it is applied.
   * Otherwise one Terraform plans and waits, which spares loading a large state three times.
   */
  readonly saved?: boolean;
}

function flagsFor({ targets = [], replace = [], destroy, skipRefresh }: Scope): string[] {
  const modes = [PATIENCE, destroy && "-destroy", skipRefresh && "-refresh=false"];
  return [
    ...modes.flatMap((flag) => flag || []),
    ...targets.map((target) => `-target=${target}`),
    ...replace.map((each) => `-replace=${each}`),
  ];
}

/** Resolves to what Terraform has printed by the time that it asks for approval, or ends. */
function planOf({ process: child, finished }: Started): Promise<string> {
  let printed = "";
  const asked = new Promise<string>((resolve, reject) => {
    child.stdout?.on("data", (chunk: Buffer) => {
      printed += chunk.toString();
      if (!printed.slice(-40).trimEnd().endsWith("Enter a value:")) return;
      if (printed.includes("Only 'yes' will be accepted")) return resolve(printed);
      reject(new Error(`Terraform asks for ${printed.trim().split("\n")[0]}; set it as TF_VAR_…`));
    });
  });
  return Promise.race([asked, finished]);
}

/**
 * Terraform on a stack or a part of one, in a private folder: `cdktf.out` only ever holds whole stacks.
 * It shares the real folder's providers and lock file.
 */
export class StackRun<S extends KeyturnStack = KeyturnStack> {
  readonly stack: S;
  private readonly options: RunOptions;
  /** Keeps the providers and the lock file between runs. */
  private readonly home: string;
  private readonly stateFile?: string;
  /** The Terraform that holds the state's lock, and waits for an answer. */
  private waiting?: Started;

  constructor({ env }: Context, project: Project, hold: Hold, build: (app: App) => S) {
    const dir = scratchFolder(makePrivateFolder(project, "run"), hold);
    hold(() => this.decline());
    const app = new App({ outdir: dir, stackTraces: false });
    const name = (this.stack = build(app)).node.id;
    app.synth();
    const synthesized = join(dir, "stacks", name);
    for (const file of readdirSync(synthesized))
      renameSync(join(synthesized, file), join(dir, file));

    const stackDir = join(outputFolder(project), "stacks", name);
    // A run must not disturb the backend that another file's output is set up for.
    const isForeign = isForeignOutput(project, outputFolder(project));
    this.home = isForeign ? join(privateFolder(project, "stacks"), name) : stackDir;
    copyIfThere(join(this.home, LOCK_FILE), join(dir, LOCK_FILE));
    const { type, place } = stateLocation(project, name);
    this.stateFile = type === "local" ? place : undefined;
    const folders = [
      makePrivateFolder(project, "state"),
      env.HOME ?? [],
      tmpdir(),
      "/dev/shm",
    ].flat();
    const refuge = { stateFile: this.stateFile, stackDir, folders };
    this.options = { dir, env: { ...env, TF_DATA_DIR: join(this.home, ".terraform") }, refuge };
  }

  /** Plans, and returns what would change. Nothing does until `apply`. */
  plan(scope: Scope): Promise<PlannedChange[]> {
    return this.initialized(async () => {
      await this.decline();
      if (scope.saved) {
        await terraform(["plan", `-out=${PLAN_FILE}`, ...flagsFor(scope)], this.options);
        const json = await terraform(["show", "-json", PLAN_FILE], this.options);
        return changesInJson(JSON.parse(json) as object);
      }
      const backup = this.stateFile ? ["-backup=-"] : [];
      this.waiting = startTerraform(["apply", ...backup, ...flagsFor(scope)], this.options);
      return changesIn(await planOf(this.waiting));
    });
  }

  /** Applies the last plan. */
  async apply(): Promise<void> {
    const { stateFile, waiting } = this;
    if (!waiting) return void (await terraform(["apply", PATIENCE, PLAN_FILE], this.options));
    // Made under Terraform's lock. Terraform itself would encode the whole state three times for it.
    if (stateFile && waiting.process.exitCode === null && statSync(stateFile).size > 0) {
      copyFileSync(stateFile, `${stateFile}.backup`);
    }
    await this.answer("yes");
  }

  private async decline(): Promise<void> {
    await this.answer("no").catch(() => undefined);
  }

  private async answer(word: string): Promise<void> {
    const { waiting } = this;
    this.waiting = undefined;
    // With nothing to change, it has ended without asking.
    waiting?.process.stdin?.on("error", () => undefined).end(`${word}\n`);
    await waiting?.finished;
  }

  /** Initializes only when Terraform asks for it, which spares a second at each run. */
  private initialized<T>(work: () => Promise<T>): Promise<T> {
    return work().catch(async (error: Error) => {
      if (!NEEDS_INIT.test(error.message)) throw error;
      mkdirSync(this.home, { recursive: true });
      await terraform(["init", "-reconfigure"], this.options);
      // It only ever gains providers, which the next run must not have to look up again.
      copyIfThere(join(this.options.dir, LOCK_FILE), join(this.home, LOCK_FILE));
      return work();
    });
  }
}

function copyIfThere(from: string, to: string): void {
  if (existsSync(from)) copyFileSync(from, to);
}
