import { GenericSecret } from "@cdktf/provider-vault/lib/generic-secret";
import type { ITerraformDependable, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { durationSeconds } from "../core/duration";
import { isToken, toJson } from "../core/expression";
import type { Expression } from "../core/expression";
import { unique } from "../core/names";
import { Grant } from "../kubernetes/rbac";
import { Account } from "./account";
import { entryFields } from "./entry";
import type { ClusterIdentity } from "./entry";
import { ExpiringEntry } from "./expiring-entry";
import { adoptedSecretOf, generationsOf } from "./layout";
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

  constructor(
    scope: Construct,
    id: string,
    private readonly props: CredentialProps,
  ) {
    super(scope, id);
    const { holder, cluster, namespace, mount, providers } = props;
    const { expiresAfter, username } = holder;
    const [current, ...previous] = generationsOf(holder);
    const addAccount = (generation: Generation): Account =>
      new Account(this, generation.slot, {
        ...generation,
        namespace,
        adoptedSecret: adoptedSecretOf(holder),
        expiring: expiresAfter !== undefined,
        provider: providers.kubernetes,
        dependsOn: props.namespaceGate(namespace),
      });
    const account = addAccount(current);
    const older = previous.map(addAccount);
    const path = `${cluster.name}/${holder.key}`;
    this.vaultPath = `${mount}/${path}`;

    // On every account: when one kind of entry gives way to the other at the same path, whichever
    // account is replaced puts the deletion before the write.
    const dependsOn = [
      ...this.addGrants([current, ...previous]),
      ...older.map(({ serviceAccount }) => serviceAccount),
    ];
    const fields = (token: Expression): Record<string, unknown> =>
      entryFields(cluster, holder, token);
    if (expiresAfter !== undefined) {
      const seconds = durationSeconds(expiresAfter);
      const entry = { account, username, namespace, seconds, mount, path, fields };
      new ExpiringEntry(this, "Expiring", { ...entry, providers, dependsOn });
      return;
    }
    older.forEach((each) => each.addTokenSecret());
    // Not vault_kv_secret_v2, which never reads contents back and records a failed write as done.
    new GenericSecret(this, "Entry", {
      provider: providers.vault,
      dependsOn,
      path: this.vaultPath,
      dataJson: toJson(fields(account.addTokenSecret())),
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
