import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import type { ExecOptions, Running } from "./exec";
import type { Sandbox } from "./sandbox";
import { TerraformFolder } from "./terraform-folder";

export const CHECKOUT = join(__dirname, "..");
export const KEYTURN = join(CHECKOUT, "bin", "keyturn.js");
export const KEYTURN_AUTH = join(CHECKOUT, "bin", "keyturn-auth.js");
export const CDKTF = join(CHECKOUT, "node_modules", ".bin", "cdktf");

/** A user's folder in the sandbox: a `keyturn.yaml`, and the commands that they would type there. */
export class Workspace {
  readonly dir: string;
  readonly file: string;
  private readonly stacks = new Map<string, TerraformFolder>();
  private program = KEYTURN;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {
    this.dir = sandbox.folder("project");
    this.file = join(this.dir, "keyturn.yaml");
    this.use(CHECKOUT);
  }

  /** From now on runs the keyturn that was built in this folder, as after an upgrade. */
  use(checkout: string): void {
    this.program = join(checkout, "bin", "keyturn.js");
    const cdktf = JSON.parse(readFileSync(join(checkout, "cdktf.json"), "utf8")) as object;
    const app = `node ${JSON.stringify(join(checkout, "bin", "main.js"))}`;
    writeFileSync(join(this.dir, "cdktf.json"), JSON.stringify({ ...cdktf, app }));
  }

  write(config: string | object): void {
    const text = typeof config === "string" ? config : stringify(config);
    writeFileSync(this.file, text);
  }

  read(): string {
    return readFileSync(this.file, "utf8");
  }

  exec(command: string, args: string[], options: ExecOptions = {}): Running {
    const env = { ...this.env, ...options.env };
    return this.sandbox.exec(command, args, { cwd: this.dir, ...options, env });
  }

  keyturn(args: string[], options: ExecOptions = {}): Running {
    return this.exec(process.execPath, [this.program, ...args], options);
  }

  /** `cdktf deploy` or `cdktf destroy`, without the question and without the public registry. */
  cdktf(command: "deploy" | "destroy", ...stacks: string[]): Running {
    return this.exec(CDKTF, [command, ...stacks, "--auto-approve", "--skip-provider-lock"]);
  }

  /** Writes the file if a configuration is given, synthesizes, and returns the stack's folder. */
  async synth(stack: string, config?: string | object): Promise<TerraformFolder> {
    if (config) this.write(config);
    await this.keyturn(["synth"]);
    return this.stack(stack);
  }

  stack(name: string): TerraformFolder {
    const dir = join(this.dir, "cdktf.out", "stacks", name);
    const folder = this.stacks.get(name) ?? new TerraformFolder(this.sandbox, dir, this.env);
    this.stacks.set(name, folder);
    return folder;
  }
}
