import { App } from "cdktf";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../stacks/config/project";
import { outputFolder, privateFolder } from "../../stacks/folders";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { isForeignOutput } from "../../stacks/output";
import { stateLocation } from "../../stacks/state/location";
import { changesIn } from "./plan-text";
import type { PlannedChange } from "./plan-text";
import { inScratchFolder, startTerraform, terraform } from "./run";
import type { Started } from "./run";

const LOCK_FILE = ".terraform.lock.hcl";
const PLAN_FILE = "tfplan";
const NEEDS_INIT = /(terraform|tofu)\s+init|plugins are not installed/;

export interface Scope {
  readonly targets?: string[];
  readonly destroy?: boolean;
  /** Goes by the state, without reading what exists. Data sources are still read. */
  readonly skipRefresh?: boolean;
}

export interface PlanJson {
  readonly resource_changes?: {
    address: string;
    change: { before: unknown; after: unknown; after_unknown: unknown };
  }[];
  readonly output_changes?: Record<string, { after: unknown }>;
}

function flagsFor({ targets = [], destroy, skipRefresh }: Scope): string[] {
  const modes = [destroy && "-destroy", skipRefresh && "-refresh=false"];
  return [...modes.flatMap((flag) => flag || []), ...targets.map((target) => `-target=${target}`)];
}

/** A run must not disturb the backend that the real folder is set up for: one without state has none. */
function homesFor(project: Project, { stateless }: KeyturnStack): string {
  if (stateless) return privateFolder(project, "lookups");
  const outdir = outputFolder(project);
  return isForeignOutput(project, outdir)
    ? privateFolder(project, "stacks")
    : join(outdir, "stacks");
}

/** Resolves to what Terraform has printed by the time that it asks for approval, or ends. */
function planOf({ process: child, finished }: Started): Promise<string> {
  let printed = "";
  const asked = new Promise<string>((resolve, reject) => {
    child.stdout?.on("data", (chunk: Buffer) => {
      printed += chunk.toString();
      if (!printed.slice(-40).trimEnd().endsWith("Enter a value:")) return;
      if (printed.includes("Only 'yes' will be accepted")) resolve(printed);
      else
        reject(
          new Error(`Terraform asks for ${printed.trim().split("\n")[0]}; set it as TF_VAR_…`),
        );
    });
  });
  return Promise.race([asked, finished]);
}

/**
 * Terraform on a variant of a stack, in a folder of its own: `cdktf.out` only ever holds whole stacks.
 * It shares the real folder's providers and lock file.
 */
export class StackRun {
  private readonly env: NodeJS.ProcessEnv;
  /** The Terraform that holds the state's lock, and waits for an answer. */
  private waiting?: Started;

  private constructor(
    private readonly dir: string,
    /** Keeps the providers and the lock file between runs. */
    private readonly home: string,
    /** The state's file, if it is local. */
    private readonly stateFile?: string,
  ) {
    this.env = { TF_DATA_DIR: join(home, ".terraform") };
    copyIfNew(join(home, LOCK_FILE), join(dir, LOCK_FILE));
  }

  static with<S extends KeyturnStack, T>(
    project: Project,
    build: (app: App) => S,
    work: (run: StackRun, stack: S) => Promise<T>,
  ): Promise<T> {
    return inScratchFolder(project, (dir) => {
      const app = new App({ outdir: dir, stackTraces: false });
      const stack = build(app);
      app.synth();
      const synthesized = join(dir, "stacks", stack.node.id);
      for (const file of readdirSync(synthesized))
        renameSync(join(synthesized, file), join(dir, file));
      const { type, place } = stateLocation(project, stack.node.id);
      const stateFile = type === "local" ? place : undefined;
      const run = new StackRun(dir, join(homesFor(project, stack), stack.node.id), stateFile);
      return work(run, stack).finally(() => run.decline());
    });
  }

  /** Plans, and returns what would change. Nothing does until `apply`. */
  async plan(scope: Scope): Promise<PlannedChange[]> {
    const backup = this.stateFile ? ["-backup=-"] : [];
    const args = ["apply", "-lock-timeout=2m", ...backup, ...flagsFor(scope)];
    const plan = await this.initialized(async () => {
      await this.decline();
      this.waiting = startTerraform(this.dir, args, { env: { ...this.env, TF_INPUT: "1" } });
      return planOf(this.waiting);
    });
    return changesIn(plan);
  }

  /** Applies the last plan. */
  async apply(): Promise<void> {
    const { stateFile, waiting } = this;
    // Made under Terraform's lock. Terraform itself would encode the whole state three times for it.
    if (stateFile && waiting?.process.exitCode === null && statSync(stateFile).size > 0) {
      copyFileSync(stateFile, `${stateFile}.backup`);
    }
    await this.answer("yes");
  }

  /** A plan in full, secrets included. It takes no lock, so it can run beside one that waits. */
  async inspect(scope: Scope): Promise<PlanJson> {
    const { dir, env } = this;
    const args = ["plan", "-lock=false", `-out=${PLAN_FILE}`, ...flagsFor(scope)];
    await this.initialized(() => terraform(dir, args, { env }));
    return JSON.parse(await terraform(dir, ["show", "-json", PLAN_FILE], { env })) as PlanJson;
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
  private initialized(work: () => Promise<string>): Promise<string> {
    return work().catch(async (error: Error) => {
      if (!NEEDS_INIT.test(error.message)) throw error;
      mkdirSync(this.home, { recursive: true });
      await terraform(this.dir, ["init", "-reconfigure"], { env: this.env });
      copyIfNew(join(this.dir, LOCK_FILE), join(this.home, LOCK_FILE));
      return work();
    });
  }
}

function copyIfNew(from: string, to: string): void {
  if (existsSync(from) && !existsSync(to)) copyFileSync(from, to);
}
