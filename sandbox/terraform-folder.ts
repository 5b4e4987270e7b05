import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ExecOptions, Running } from "./exec";
import type { Sandbox } from "./sandbox";

export interface Change {
  readonly address: string;
  readonly type: string;
  /** Such as `create`, `update` or `delete,create`. */
  readonly action: string;
}

interface PlanJson {
  resource_changes?: { address: string; type: string; change: { actions: string[] } }[];
  output_changes?: Record<string, { actions: string[] }>;
}

/** Plain Terraform in one folder, as someone would run it by hand. */
export class TerraformFolder {
  private initializedWith?: string;

  constructor(
    private readonly sandbox: Sandbox,
    readonly dir: string,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {}

  /** Runs a command as it is, without `init`. */
  raw(args: string[], options: ExecOptions = {}): Running {
    const env: NodeJS.ProcessEnv = {
      TF_INPUT: "0",
      TF_CLI_ARGS: "-no-color",
      ...this.env,
      ...options.env,
    };
    const binary = { ...this.sandbox.env, ...env }.TERRAFORM_BINARY_NAME ?? "terraform";
    return this.sandbox.exec(binary, args, { cwd: this.dir, ...options, env });
  }

  async init(): Promise<void> {
    const config = JSON.parse(readFileSync(join(this.dir, "cdk.tf.json"), "utf8")) as {
      terraform?: unknown;
    };
    const needs = JSON.stringify(config.terraform ?? {});
    if (needs === this.initializedWith) return;
    await this.raw(["init"]);
    this.initializedWith = needs;
    // With checksums there, every command first hashes the AWS provider's 800 MB.
    const lock = join(this.dir, ".terraform.lock.hcl");
    if (this.sandbox.isHurried && existsSync(lock))
      writeFileSync(lock, readFileSync(lock, "utf8").replace(/ *hashes = \[[^\]]*\]\n/g, ""));
  }

  /** Runs a command after `init`, and returns all that it printed. */
  async run(args: string[], options: ExecOptions = {}): Promise<string> {
    await this.init();
    return (await this.raw(args, options)).all;
  }

  apply(args: string[] = [], options: ExecOptions = {}): Promise<string> {
    return this.run(["apply", "-auto-approve", ...args], options);
  }

  destroy(): Promise<string> {
    return this.run(["destroy", "-auto-approve"]);
  }

  /** What a plan would change. It is saved as `tfplan`. */
  async changes(args: string[] = []): Promise<Change[]> {
    await this.init();
    const plan = ["plan", "-detailed-exitcode", "-out=tfplan", ...args];
    const { exitCode, all } = await this.raw(plan, { reject: false });
    if (exitCode === 0) return [];
    if (exitCode !== 2) throw new Error(all);
    const json = JSON.parse((await this.raw(["show", "-json", "tfplan"])).stdout) as PlanJson;
    const outputs = Object.entries(json.output_changes ?? {}).map(([name, change]) => ({
      address: `output.${name}`,
      type: "output",
      change,
    }));
    const changes = [...(json.resource_changes ?? []), ...outputs]
      .map(({ address, type, change }) => ({ address, type, action: change.actions.join() }))
      .filter(({ action }) => action !== "no-op");
    return changes.length > 0 ? changes : [{ address: "", type: "", action: "move or import" }];
  }

  async outputs<T = Record<string, unknown>>(): Promise<T> {
    const json = (await this.raw(["output", "-json"])).stdout;
    const outputs = Object.entries(JSON.parse(json) as Record<string, { value: unknown }>);
    return Object.fromEntries(outputs.map(([name, { value }]) => [name, value])) as T;
  }
}
