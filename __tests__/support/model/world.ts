import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Workspace } from "../../../sandbox/workspace";
import { cast, File } from "./file";
import { Random } from "./random";
import { startRelay } from "./relay";
import { Tokens } from "./tokens";

export const STACK = "lab-access";
export const RBAC = "/apis/rbac.authorization.k8s.io/v1";

const TOKEN = /eyJ[\w-]+\.[\w-]+|ZXlK[\w+/]{20}|\bhvs\.[\w-]{20}/;

/** One seed's project, on a shared cluster, with a Vault and a way to the cluster of its own. */
export class World {
  log = [];
  /** What takes back the drift that keyturn is not asked to mend. */
  undo = [];
  /** The foreign objects, each with a way to read it and what that first gave. */
  planted = new Map();
  /** After a kill or a loss the state may lack things, which plain Terraform cannot know of. */
  stateInDoubt = false;
  /** While set, the next program's process group is killed after so many milliseconds. */
  killAfter;

  static async create({ sandbox, cluster }, seed) {
    const name = `seed${seed}`;
    const [vault, relay] = [await sandbox.startVault(), await startRelay(sandbox, cluster.server)];
    const workspace = new Workspace(sandbox, vault.env);
    const world = Object.assign(new World(), {
      ...{ name, cluster, vault, relay, workspace },
      random: new Random(seed),
      file: new File(workspace),
      home: `${name}-access`,
      namespaces: [`${name}-a`, `${name}-b`],
      folder: `secret/kubernetes/retail/${name}`,
      stateFile: join(workspace.dir, ".keyturn", "state", `${STACK}.tfstate`),
    });
    world.tokens = new Tokens(world);

    const kubeconfig = readFileSync(cluster.kubeconfig, "utf8").replace(cluster.server, relay.url);
    writeFileSync(join(workspace.dir, "kubeconfig"), kubeconfig);
    for (const each of world.namespaces)
      await world.create("/api/v1/namespaces", { metadata: { name: each } });
    const first = Object.entries(cast(world.namespaces)).slice(0, 5);
    const users = Object.fromEntries(first.map(([key, user]) => [key, { ...user, version: 1 }]));
    const access = { cloudAccount: "retail", requesterId: name, admin: { version: 1 }, users };
    const lab = { kubeconfig: { path: "kubeconfig" }, access };
    world.file.write(stringify({ name, clusters: { lab } }));
    return world;
  }

  /** The path of a collection in the access namespace. */
  at(plural) {
    return `/api/v1/namespaces/${this.home}/${plural}`;
  }

  async list(path) {
    return (await this.cluster.get(path)).items;
  }

  /** Resolves to the object's path, unless it could not be made. */
  async create(collection, object) {
    const { status, body } = await this.cluster.request("POST", collection, object);
    return status === 201 ? `${collection}/${body.metadata.name}` : undefined;
  }

  vaultUrl(section, name) {
    return `/v1/${this.folder.replace("/", `/${section}/`)}/${name}`;
  }

  /** Runs a command with --json, and adds its exit status to what it printed. */
  async keyturn(line) {
    const args = [...line.split(" "), "--json"];
    const result = await this.run(line, (options) => this.workspace.keyturn(args, options));
    this.file.note();
    if (result.killed) return result;
    const printed = JSON.parse(result.stdout);
    const { error = printed.stacks?.[0].error, results = [] } = printed;
    const said =
      error ??
      results.flatMap(({ name, problem }) => (problem ? `${name} ${problem}` : [])).join("; ");
    this.tell(said);
    return { ...result, ...printed, error };
  }

  async terraform(line) {
    const folder = this.workspace.stack(STACK);
    const start = (options) => folder.raw(line.split(" "), options);
    const result = await this.run(`terraform ${line}`, start);
    this.tell(result.stderr);
    return result;
  }

  async run(line, start) {
    const [began, { killAfter }] = [Date.now(), this];
    const child = start({ reject: false, detached: killAfter !== undefined });
    const kill = () =>
      child.nodeChildProcess.exitCode === null && process.kill(-child.pid, "SIGKILL");
    const timer = killAfter === undefined ? undefined : setTimeout(kill, killAfter);
    const { exitCode, signal, stdout, stderr, all } = await child;
    clearTimeout(timer);
    const ms = Date.now() - began;
    this.log.push(`    ${line}: ${signal ?? `exit ${exitCode}`} after ${ms} ms`);
    if (TOKEN.test(all) || all.includes(this.vault.env.VAULT_TOKEN))
      throw new Error(`${line} printed a token`);
    return { exitCode, killed: signal === "SIGKILL", stdout, stderr };
  }

  tell(said) {
    if (said) this.log.push(`      ${said.replace(/\s+/g, " ").trim().slice(0, 400)}`);
  }
}
