import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { DataVaultGenericSecret } from "@cdktf/provider-vault/lib/data-vault-generic-secret";
import type { TerraformProvider } from "cdktf";
import { Construct } from "constructs";
import { addressOf, expr } from "../core/expression";
import { share } from "../core/share";
import { parseProps } from "../core/validation";
import { withoutStackTraces } from "../core/cdktf-internals";
import { pinCluster } from "../guards/cluster-pin";
import { Pin } from "../guards/pin";
import { exemptNamespaces } from "../kubernetes/exempt-namespaces";
import { MANAGED_BY, SHARED_METADATA } from "../kubernetes/names";
import { declareArea, ifPlain, referenceTo } from "../rotation/declare";
import { adopt } from "./adoption";
import { Claims } from "./claims";
import { Credential } from "./credential";
import { endpointDigest } from "./facts";
import {
  accessNamespace,
  ADMIN,
  adoptedSecretOf,
  holdersOf,
  mountInfoPath,
  vaultFolder,
} from "./layout";
import { Ledger } from "./ledger";
import type { ScopedAccessProps } from "./props";
import { scopedAccessSchema } from "./schema";
import { UserNamespaces } from "./user-namespaces";

/** ServiceAccounts with scoped rights, whose kubeconfigs are delivered to Vault. */
export class ScopedAccess extends Construct {
  /** The namespace that holds the accounts and their tokens. */
  readonly namespace: string;

  /** Each user's Vault path, mount included. The management account's is not among them. */
  readonly vaultPaths: Record<string, string>;

  /** The resources of each user, and of the management account under `admin`. */
  readonly credentials: ReadonlyMap<string, Credential>;

  /** The highest version that each name has had. */
  readonly ledger: Ledger;

  constructor(scope: Construct, id: string, props: ScopedAccessProps) {
    super(scope, id);
    const { providers = {}, dependsOn = [], ...rest } = props;
    const settings = parseProps(this, scopedAccessSchema, rest);
    const holders = holdersOf(settings);

    this.namespace = accessNamespace(settings.name);
    exemptNamespaces(this).add(this.namespace);
    const inCluster = { provider: providers.kubernetes, dependsOn };
    new Pin(this, "Name", { pin: "name", id: settings.name });
    this.pinVault(settings.mount, providers.vault);
    const versions = Object.fromEntries(holders.map(({ key, version }) => [key, version]));
    this.ledger = new Ledger(this, "Ledger", { ...inCluster, namespace: this.namespace, versions });
    const home = new NamespaceV1(this, "Namespace", {
      provider: providers.kubernetes,
      dependsOn: [...pinCluster(this, inCluster), this.ledger.check],
      metadata: { name: this.namespace, labels: MANAGED_BY },
      lifecycle: SHARED_METADATA,
    });
    if (holders.some(adoptedSecretOf)) adopt(home, this.namespace);
    const userNamespaces = new UserNamespaces(this, "Namespaces", {
      used: holders.flatMap((holder) => holder.namespaces ?? []),
      create: settings.createNamespaces,
      deleteCreated: settings.deleteNamespaces,
      accessNamespace: expr`${home}.metadata[0].name`.toString(),
      providers,
      dependsOn,
    });

    // Once, in locals: Terraform would parse a copy for each user several times in every plan.
    const server = share(this, "Server", expr`${settings.server}`);
    const caData = share(this, "CaData", expr`${settings.caData}`);
    const endpoint = ifPlain([settings.server, settings.caData]);
    const digest = endpoint && endpointDigest(...endpoint);
    const [{ namespace }, { mount }, folder] = [this, settings, vaultFolder(settings)];
    const claims = new Claims(this, "Claims", {
      mount,
      folder,
      namespace,
      provider: providers.vault,
    });
    declareArea(this, {
      namespace,
      folder: ifPlain(`${mount}/${folder}`),
      endpoint: digest,
      home: addressOf(home),
      shared: [this.ledger.write(home), claims.firstFolder].map(addressOf),
      memory: this.ledger.memory.friendlyUniqueId,
      clusterProvider: referenceTo(providers.kubernetes),
      vaultProvider: referenceTo(providers.vault),
    });
    const shared = {
      cluster: { name: folder, server, caData, digest },
      ...{ mount, namespace, claims },
      namespaceGate: (name: string) => [
        name === this.namespace ? addressOf(home) : userNamespaces.gate(name),
      ],
      providers,
    };
    this.credentials = new Map(
      holders.map((holder) => [
        holder.key,
        withoutStackTraces(() => new Credential(this, `user-${holder.key}`, { ...shared, holder })),
      ]),
    );
    this.vaultPaths = Object.fromEntries(
      [...this.credentials]
        .filter(([key]) => key !== ADMIN)
        .map(([key, credential]) => [key, credential.vaultPath]),
    );
  }

  /** By the mount's uuid, which any token with a right in the mount may read, and a restored snapshot keeps. */
  private pinVault(mount: string, provider?: TerraformProvider): void {
    const info = new DataVaultGenericSecret(this, "Mount", {
      provider,
      path: mountInfoPath(mount),
      withLeaseStartTime: false,
    });
    const id = expr`nonsensitive(${info}.data["uuid"])`;
    new Pin(this, "Vault", { pin: "vault", id, at: mount, provider: referenceTo(provider) });
  }
}
