import assert from "node:assert/strict";
import pMap from "p-map";
import { parseDocument } from "yaml";
import { accessNamespace, vaultFolder } from "../lib/access/layout";
import type { Sandbox } from "../sandbox/sandbox";
import type { Kubernetes } from "../sandbox/servers/kubernetes";
import type { Vault } from "../sandbox/servers/vault";
import type { TerraformFolder } from "../sandbox/terraform-folder";
import { Workspace } from "../sandbox/workspace";
import { accountsOf, expectIssued, survivorsOf } from "./holders";
import type { Site } from "./holders";
import { editor, numbered } from "./inputs";
import { time } from "./measure";
import type { Work } from "./measure";

export interface Servers {
  readonly clusters: Kubernetes[];
  readonly vault: Vault;
}

/**
 * A project with local state and an access stack on each cluster. Projects of different names share
 * the servers and nothing else. Each `time…` method also checks the work's outcome on the servers.
 */
export class Deployment {
  readonly workspace: Workspace;
  readonly sites: Site[];
  readonly stacks: string[];
  /** The users that every cluster has. */
  readonly users: string[];
  /** The users that were added to the first cluster. */
  readonly newcomers: string[] = [];

  constructor(
    sandbox: Sandbox,
    { clusters, vault }: Servers,
    private readonly name: string,
    users: number,
  ) {
    this.workspace = new Workspace(sandbox);
    this.users = Object.keys(numbered("u", users, String));
    this.stacks = clusters.map((_, index) => `c${index}-access`);
    this.sites = clusters.map((cluster, index) => ({
      cluster,
      vault,
      namespace: accessNamespace(name),
      folder: vaultFolder(this.vaultKeys(index)),
    }));
    const entries = clusters.map(({ kubeconfig }, index) => {
      const access = { ...this.vaultKeys(index), users: numbered("u", users, editor) };
      return [`c${index}`, { kubeconfig: { path: kubeconfig }, access }] as const;
    });
    this.workspace.write({ name, clusters: Object.fromEntries(entries) });
  }

  keyturn(line: string): Work {
    return () => this.workspace.keyturn(line.split(" "));
  }

  /** Plain Terraform in each stack's folder, two at a time. */
  terraform(work: (folder: TerraformFolder) => Promise<unknown>): Work {
    return () =>
      pMap(this.stacks, (stack) => work(this.workspace.stack(stack)), { concurrency: 2 });
  }

  /** Does what plain Terraform needs first, so that a baseline does not pay for it. */
  async prepareForTerraform(): Promise<void> {
    await this.keyturn("synth")();
    await this.terraform((folder) => folder.init())();
  }

  async timeFirstDeploy(deploy: Work): Promise<number> {
    const seconds = await time(deploy);
    await expectIssued(this.sites, this.users);
    return seconds;
  }

  /** Times work that must leave every account as it is. */
  async timeHarmless(work: Work): Promise<number> {
    const accounts = await accountsOf(this.sites, this.users);
    const seconds = await time(work);
    assert.equal((await survivorsOf(accounts)).length, accounts.length, "accounts were replaced");
    return seconds;
  }

  /** Adds a user to the first cluster in the file, and times their deploy. `prepare` is not timed. */
  async timeNewcomer(deploy: Work, prepare?: Work): Promise<number> {
    const name = `new${this.newcomers.length}`;
    this.newcomers.push(name);
    const file = parseDocument(this.workspace.read());
    file.setIn(["clusters", "c0", "access", "users", name], editor());
    this.workspace.write(file.toString());
    await prepare?.();
    const seconds = await this.timeHarmless(deploy);
    await expectIssued(this.sites.slice(0, 1), [name]);
    return seconds;
  }

  /** Changes an account by hand, and times a plan that must notice. The drift stays. */
  async timeDriftedPlan(): Promise<number> {
    const { cluster, namespace } = this.sites.at(-1) ?? assert.fail();
    const account = `/api/v1/namespaces/${namespace}/serviceaccounts/u0`;
    await cluster.request("PATCH", account, { automountServiceAccountToken: true });
    return time(async () => {
      const { exitCode, all = "" } = await this.workspace.keyturn(["plan", "--check"], {
        reject: false,
      });
      assert(
        exitCode === 1 && /drift.*\bu0\b|\bu0\b.*drift/is.test(all),
        `the plan missed drift:\n${all}`,
      );
    });
  }

  private vaultKeys(cluster: number): Parameters<typeof vaultFolder>[0] {
    return { provider: "aws", cloudAccount: this.name, requesterId: `c${cluster}` };
  }
}

/** Fails unless the plan is empty. */
export const emptyPlan = (folder: TerraformFolder): Promise<unknown> =>
  folder.raw(["plan", "-detailed-exitcode"]);

export const fullApply = (folder: TerraformFolder): Promise<unknown> => folder.apply();
