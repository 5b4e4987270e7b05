import { prepareDeploy, prepareRemoval, prepareRotation } from "keyturn/engine";
import type { Context, Operation, RemovalReport, Report, RotationReport } from "keyturn/engine";
import type { ClusterConfig, KeyturnConfig } from "keyturn/stacks";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Between the two halves, `reports` says what would change: the place to ask for an approval. */
async function carryOut<R extends Report>(prepared: Promise<Operation<R>>): Promise<R[]> {
  const reports = await (await prepared).execute();
  const failed = reports.find(({ error }) => error);
  if (failed) throw new Error(`${failed.stack}: ${failed.error}`);
  return reports;
}

/** A self-service back end. Each requester has a file, and so states, of their own. */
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
    const context = this.contextOf(requester);
    await writeFile(join(this.dir, context.file), JSON.stringify(config, null, 2), { flag: "wx" });
    const reports = await carryOut(prepareDeploy(context));
    return reports.find(({ stack }) => stack === "main-access")?.outputs?.vault_paths;
  }

  renew(requester: string): Promise<RotationReport[]> {
    const request = { stacks: ["main-access"], names: ["owner"], apply: true };
    return carryOut(prepareRotation(this.contextOf(requester), request));
  }

  offboard(requester: string): Promise<RemovalReport[]> {
    return carryOut(prepareRemoval(this.contextOf(requester), { target: "main" }));
  }

  private contextOf(requester: string): Context {
    // The id becomes a file's name.
    if (!/^[a-z0-9-]+$/.test(requester))
      throw new Error("A requester's id is letters, digits and hyphens.");
    return { file: `${requester}.json`, cwd: this.dir, env: this.env };
  }
}
