import { GenericSecret } from "@cdktf/provider-vault/lib/generic-secret";
import type { ITerraformDependable, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { isToken, toJson } from "../core/expression";
import { unique } from "../core/names";
import { Grant } from "../kubernetes/rbac";
import { Account } from "./account";
import { entryFields } from "./entry";
import type { ClusterIdentity } from "./entry";
import { generationsOf } from "./layout";
import type { Generation, Holder } from "./layout";
import type { ScopedAccessProps } from "./props";

export interface CredentialProps {
  readonly holder: Holder;
  readonly cluster: ClusterIdentity;
  readonly mount: string;
  /** The access namespace. */
  readonly namespace: string;
  /** What proves that a namespace exists. */
  readonly namespaceGate: (namespace: string) => ITerraformDependable[];
  readonly providers: NonNullable<ScopedAccessProps["providers"]>;
}

/** Everything that one holder has: accounts, rights, and an entry in Vault. */
export class Credential extends Construct {
  /** The entry's path, mount included. */
  readonly vaultPath: string;
  /** The delivered account, then the previous one of an overlapping user. */
  readonly accounts: Account[];
  readonly entry: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: CredentialProps,
  ) {
    super(scope, id);
    const { holder, cluster, namespace, providers } = props;
    const [current, ...previous] = generationsOf(holder);
    const addAccount = (generation: Generation): Account =>
      new Account(this, generation.slot, {
        ...generation,
        namespace,
        provider: providers.kubernetes,
        dependsOn: props.namespaceGate(namespace),
      });
    const account = addAccount(current);
    const previousAccounts = previous.map(addAccount);
    previousAccounts.forEach((older) => older.addTokenSecret());
    this.accounts = [account, ...previousAccounts];
    this.vaultPath = `${props.mount}/${cluster.name}/${holder.key}`;

    // Not vault_kv_secret_v2, which never reads contents back and records a failed write as done.
    this.entry = new GenericSecret(this, "Entry", {
      provider: providers.vault,
      dependsOn: this.addGrants([current, ...previous]),
      path: this.vaultPath,
      dataJson: toJson(entryFields(cluster, holder, account.addTokenSecret())),
      deleteAllVersions: true,
    });
  }

  private addGrants(generations: Generation[]): TerraformResource[] {
    const { holder, namespace: home, namespaceGate, providers } = this.props;
    const grant = {
      provider: providers.kubernetes,
      name: `${home}:${holder.username}`,
      role: holder.clusterRole ?? holder.rules ?? [],
      accounts: generations.map(({ accountName }) => ({ name: accountName, namespace: home })),
    };
    // After the access namespace, so that no right goes to accounts in one that is not ours.
    const first = namespaceGate(home);
    if (!holder.namespaces) {
      return [new Grant(this, "Everywhere", { ...grant, dependsOn: first }).binding];
    }
    return unique(holder.namespaces).map((namespace, index) => {
      const id = isToken(namespace) ? `at-${index}` : `in-${namespace}`;
      const dependsOn = [...first, ...namespaceGate(namespace)];
      return new Grant(this, id, { ...grant, namespace, dependsOn }).binding;
    });
  }
}
