import { execa } from "execa";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { isolatedEnvironment } from "./environment";
import type { ExecOptions, Running } from "./exec";
import { Processes } from "./processes";
import { startFleet } from "./servers/fleet";
import { Kubernetes } from "./servers/kubernetes";
import type { KubernetesOptions } from "./servers/kubernetes";
import { startMoto } from "./servers/moto";
import { Vault } from "./servers/vault";
import { install } from "./toolsets";

/** A private folder and environment, and the servers that are asked for, all on loopback. */
export class Sandbox {
  readonly processes: Processes;
  isHurried = false;
  private readonly cleanUps: (() => unknown)[] = [];

  private constructor(
    readonly dir: string,
    /** All that a program in the sandbox sees. Each server adds its address. */
    readonly env: Record<string, string>,
  ) {
    this.processes = new Processes(dir, env);
  }

  static async create(): Promise<Sandbox> {
    const prefix = await install("servers");
    const dir = realpathSync(mkdtempSync(join(tmpdir(), "keyturn-")));
    const sandbox = new Sandbox(dir, isolatedEnvironment(dir, prefix));
    if (process.env.TERRAFORM_BINARY_NAME === "tofu")
      Object.assign(sandbox.env, await sandbox.openTofu());
    return sandbox;
  }

  /** Runs a program's work in a sandbox that goes away afterwards, on failure and on Ctrl-C too. */
  static async run(work: (sandbox: Sandbox) => Promise<void>): Promise<void> {
    const sandbox = await Sandbox.create();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.once(signal, () => void sandbox.stop().finally(() => process.exit(130)));
    }
    try {
      await work(sandbox);
    } finally {
      await sandbox.stop();
    }
  }

  /** For tests, not benchmarks: spares Terraform about a third of its time, none of it real work. */
  hurry(): void {
    this.isHurried = true;
    Object.assign(this.env, { GOGC: "400", TF_DISABLE_PLUGIN_TLS: "1" });
  }

  startKubernetes(options: KubernetesOptions = {}): Promise<Kubernetes> {
    return Kubernetes.start(this.processes, options);
  }

  /** Light clusters that have only the controllers that access stacks need. */
  startFleet(count: number): Promise<Kubernetes[]> {
    return startFleet(this.processes, count);
  }

  async startVault(): Promise<Vault> {
    const vault = await Vault.start(this.processes);
    Object.assign(this.env, vault.env);
    return vault;
  }

  async startMoto(): Promise<string> {
    return (this.env.AWS_ENDPOINT_URL = await startMoto(this.processes));
  }

  /** The environment in which OpenTofu takes Terraform's place. */
  async openTofu(): Promise<Record<string, string>> {
    const PATH = [this.env.PATH, join(await install("team-tools"), "bin")].join(delimiter);
    return { PATH, TERRAFORM_BINARY_NAME: "tofu" };
  }

  /** A new, empty folder. */
  folder(name: string): string {
    return mkdtempSync(join(this.dir, `${name}-`));
  }

  exec(command: string, args: string[], options: ExecOptions = {}): Running {
    const env = { ...this.env, ...options.env };
    return execa(command, args, { cwd: this.dir, ...options, all: true, env, extendEnv: false });
  }

  onStop(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.cleanUps.splice(0).map(async (cleanUp) => await cleanUp()));
    await this.processes.stopAll();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
