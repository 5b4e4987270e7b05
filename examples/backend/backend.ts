import { synthesizeConfig } from "keyturn/stacks";
import type { ClusterConfig, KeyturnConfig } from "keyturn/stacks";
import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);
const KEYTURN = join(dirname(require.resolve("keyturn/package.json")), "bin", "keyturn.js");

/** A self-service back end. Each requester has a file, and so an output folder and states, of their own. */
export class Backend {
  constructor(
    private readonly dir: string,
    private readonly env: NodeJS.ProcessEnv = process.env,
  ) {}

  /** `cluster` is `{ ovh: { serviceName, region, nodePools } }` for a new one. Returns the Vault paths. */
  async onboard(requester: string, cluster: ClusterConfig): Promise<unknown> {
    const users = { owner: { clusterRole: "admin", namespaces: ["default"] } };
    const access = { cloudAccount: "self-service", requesterId: requester, users };
    const config: KeyturnConfig = { name: requester, clusters: { main: { ...cluster, access } } };
    const { outdir, stacks } = synthesizeConfig(config, { dir: this.dir, id: requester });
    // Before the deploy, so that `offboard` can clean up after one that fails.
    await writeFile(this.fileOf(requester), JSON.stringify(config, null, 2), { flag: "wx" });

    const terraform = (stack: string, ...args: string[]): Promise<{ stdout: string }> =>
      run(this.env.TERRAFORM_BINARY_NAME ?? "terraform", args, {
        cwd: join(outdir, "stacks", stack),
        env: this.env,
      });
    for (const stack of stacks) {
      await terraform(stack, "init", "-input=false");
      await terraform(stack, "apply", "-input=false", "-auto-approve");
    }
    return JSON.parse((await terraform("main-access", "output", "-json", "vault_paths")).stdout);
  }

  renew(requester: string): Promise<unknown> {
    return this.keyturn(requester, "rotate", "main-access", "owner", "--apply");
  }

  offboard(requester: string): Promise<unknown> {
    return this.keyturn(requester, "remove", "main");
  }

  private fileOf(requester: string): string {
    return join(this.dir, `${requester}.json`);
  }

  /** A failure rejects, with the command's JSON in the error's `stdout`. */
  private async keyturn(requester: string, ...args: string[]): Promise<unknown> {
    const env = { ...this.env, KEYTURN_CONFIG: this.fileOf(requester) };
    return JSON.parse(
      (await run(process.execPath, [KEYTURN, ...args, "--yes", "--json"], { env })).stdout,
    );
  }
}
