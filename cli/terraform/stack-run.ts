import { App } from "cdktf";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../stacks/config/project";
import { outputFolder, privateFolder } from "../../stacks/folders";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { inScratchFolder, terraform } from "./run";

const LOCK_FILE = ".terraform.lock.hcl";
const PLAN_FILE = "tfplan";

export interface PlannedChange {
  readonly address: string;
  /** Without the instance's key. */
  readonly resource: string;
  readonly type: string;
  /** `create`, `update`, `replace`, `delete`, or something rarer. */
  readonly action: string;
}

export interface PlanJson {
  readonly resource_changes?: {
    address: string;
    change: { before: unknown; after: unknown; after_unknown: unknown };
  }[];
  readonly output_changes?: Record<string, { after: unknown }>;
}

interface PlanMessage {
  readonly change: { action: string; resource: { addr: string; resource_type: string } };
}

/**
 * Terraform on a variant of a stack, in a folder of its own: `cdktf.out` only ever holds whole stacks.
 * It shares the real folder's providers and lock file.
 */
export class StackRun {
  private readonly env: NodeJS.ProcessEnv;

  private constructor(
    private readonly dir: string,
    /** Keeps the providers and the lock file between runs. */
    private readonly realDir: string,
  ) {
    this.env = { TF_DATA_DIR: join(realDir, ".terraform") };
    copyIfNew(join(realDir, LOCK_FILE), join(dir, LOCK_FILE));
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
      // One with no state of its own only looks things up, and must not disturb the real one's backend.
      const home = stack.stateless
        ? privateFolder(project, "lookups")
        : join(outputFolder(project), "stacks");
      return work(new StackRun(dir, join(home, stack.node.id)), stack);
    });
  }

  /** Plans, keeps the plan for `apply`, and returns what it would change. */
  async plan(options: { targets?: string[]; destroy?: boolean }): Promise<PlannedChange[]> {
    const output = await this.run([
      ...["plan", "-json", `-out=${PLAN_FILE}`, "-lock-timeout=2m"],
      ...(options.destroy ? ["-destroy"] : []),
      ...(options.targets ?? []).map((address) => `-target=${address}`),
    ]);
    return output
      .split("\n")
      .filter((line) => line.includes('"type":"planned_change"'))
      .map((line) => (JSON.parse(line) as PlanMessage).change)
      .filter(({ action, resource }) => action !== "noop" && !resource.addr.startsWith("data."))
      .map(({ action, resource: { addr, resource_type } }) => ({
        address: addr,
        resource: addr.replace(/\[.*/, ""),
        type: resource_type,
        action,
      }));
  }

  /** The last plan in full, secrets included. */
  async show(): Promise<PlanJson> {
    return JSON.parse(await this.run(["show", "-json", PLAN_FILE])) as PlanJson;
  }

  async apply(): Promise<void> {
    await this.run(["apply", "-lock-timeout=2m", PLAN_FILE]);
  }

  /** Initializes only when Terraform asks for it, which spares a second at each run. */
  private async run(args: string[]): Promise<string> {
    const { dir, env } = this;
    return terraform(dir, args, { env }).catch(async (error: Error) => {
      if (
        args[0] !== "plan" ||
        !/(terraform|tofu)\s+init|plugins are not installed/.test(error.message)
      ) {
        throw error;
      }
      mkdirSync(this.realDir, { recursive: true });
      await terraform(dir, ["init", "-reconfigure"], { env });
      copyIfNew(join(dir, LOCK_FILE), join(this.realDir, LOCK_FILE));
      return terraform(dir, args, { env });
    });
  }
}

function copyIfNew(from: string, to: string): void {
  if (existsSync(from) && !existsSync(to)) copyFileSync(from, to);
}

export function describeChanges(changes: PlannedChange[]): string {
  return changes.map(({ action, address }) => `  ${action.padEnd(8)}${address}`).join("\n");
}
