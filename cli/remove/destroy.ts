import type { App } from "cdktf";
import pMap from "p-map";
import { addStack } from "../../stacks/add-stacks";
import { AMBIENT_ALIAS } from "../../stacks/aws-accounts";
import type { StackRef } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import type { Place, Project } from "../../stacks/config/project";
import { Connection } from "../../stacks/connection";
import { KeyturnStack } from "../../stacks/keyturn-stack";
import { addOvhProvider, addTlsProvider, addVaultProvider } from "../../stacks/providers";
import type { StackRecord } from "../../stacks/record/file";
import { revive } from "../../stacks/record/fragment";
import { stateLocation } from "../../stacks/state/location";
import { Aws } from "../../engine/clients/aws";
import { once as onlyOnce } from "../../engine/once";
import { TokenHolder } from "../../engine/clients/cluster";
import { VaultClient } from "../../engine/clients/vault";
import { entriesIn, vaultPathsIn } from "../deployed";
import { StackRun } from "../terraform/stack-run";
import { readState, requireState, withBackend } from "../terraform/state";
import type { State } from "../terraform/state";

const IN_CLUSTER = /^(kubernetes|helm)_/;

/** A recorded stack, on its way out. */
export class Demolition {
  private constructor(
    private readonly project: Project,
    private readonly ref: StackRef,
    private readonly state: State,
    private readonly clusterGone: boolean,
    private readonly awsAccounts: StackRecord["awsAccounts"],
  ) {}

  static async of(
    place: Place,
    name: string,
    record: StackRecord,
    { clusterGone = false, undeployed }: { clusterGone?: boolean; undeployed?: boolean },
  ): Promise<Demolition> {
    // The kubeconfig may have gone with the cluster.
    const { kubeconfig, ...cloud } = (record.connection ?? {}) as Record<string, unknown>;
    const inCloud = Object.values(cloud).some(Boolean) ? cloud : undefined;
    const { project, ref } = revive(
      place,
      name,
      clusterGone ? { ...record, connection: inCloud } : record,
    );
    const location = stateLocation(project, name);
    if (!undeployed) requireState(name, location);
    const state = await readState(project, location);
    return new Demolition(project, ref, state, clusterGone, record.awsAccounts);
  }

  get resourceCount(): number {
    return this.state.instanceCount;
  }

  get vaultPaths(): string[] {
    return vaultPathsIn(this.state);
  }

  /** Taking a cluster for gone by mistake would leave its tokens working, and no record of them. */
  async refuseLiveCluster(): Promise<void> {
    const [entry] = entriesIn(this.state, this.state.addresses);
    if (!entry || !(await new TokenHolder(entry).isAccepted().catch(() => false))) return;
    throw new InputError(
      `${entry.server} still accepts a token of ${this.ref.name}; leave out --cluster-gone.`,
    );
  }

  async destroy(): Promise<void> {
    const { project, ref, state } = this;
    const lost = this.clusterGone
      ? state.addresses.filter((address) => IN_CLUSTER.test(address))
      : [];
    if (lost.length > 0) {
      await withBackend(project, stateLocation(project, ref.name), (run) => run(["rm", ...lost]));
    }
    if (state.addresses.length === lost.length) return;
    await this.deleteCertificates();
    await StackRun.with(
      project,
      (app) => this.providersOnly(app),
      async (run) => {
        await run.plan({ destroy: true });
        await run.apply();
      },
    );
  }

  /** By Vault's own API, which needs no cluster, and also reaches an entry that was soft-deleted. */
  async purgeVault(): Promise<void> {
    if (this.vaultPaths.length === 0) return;
    const vault = new VaultClient(this.project.settings.vault, process.env);
    await pMap(this.vaultPaths, (path) => vault.purge(path), { concurrency: 16 });
  }

  /** Terraform would start with the records, and a certificate that is still in use could then not renew. */
  private async deleteCertificates(): Promise<void> {
    const accounts = this.awsAccounts ?? {};
    const certificates = this.state.instances<{ arn: string }>("aws_acm_certificate");
    await pMap(
      certificates,
      ({ alias = AMBIENT_ALIAS, attributes: { arn } }) =>
        aws()
          .deleteCertificate(accounts[alias] ?? {}, arn)
          .catch((error: unknown) => {
            throw new Error(
              `${arn} was not deleted, so every DNS record stays: ${messageOf(error)}`,
            );
          }),
      { concurrency: 4 },
    );
  }

  /** With no resources in it, no guard or lookup can stop the destroy. The state knows the order. */
  private providersOnly(app: App): KeyturnStack {
    const { project, ref } = this;
    if (ref.kind === "certificates") return addStack(app, project, ref);
    const stack = new KeyturnStack(app, ref.name, project);
    const connection = new Connection(stack, ref);
    const needs = (provider: string): boolean =>
      this.state.addresses.some((address) => address.startsWith(`${provider}_`));
    if (needs("kubernetes") && !this.clusterGone) connection.addKubernetesProvider();
    if (needs("helm") && !this.clusterGone) connection.addHelmProvider();
    if (needs("aws") && ref.cluster.eks) connection.addAwsProvider(ref.cluster.eks);
    if (needs("ovh")) addOvhProvider(stack, ref.cluster.ovh?.endpoint);
    if (needs("vault")) addVaultProvider(stack);
    if (needs("tls")) addTlsProvider(stack);
    return stack;
  }
}

const aws = onlyOnce(() => new Aws(process.env));
