import { GenericSecret } from "@cdktf/provider-vault/lib/generic-secret";
import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { durationSeconds } from "../core/duration";
import { addressOf, toJson } from "../core/expression";
import type { Expression } from "../core/expression";
import type { Grant } from "../kubernetes/rbac";
import { declare, nameRotatables, referenceTo } from "../rotation/declare";
import { Account } from "./account";
import type { Claims } from "./claims";
import { entryFields } from "./entry";
import type { ClusterIdentity } from "./entry";
import { ExpiringEntry } from "./expiring-entry";
import { addGrant } from "./grants";
import { adoptedSecretOf, bindingName, generationsOf, grantsOf } from "./layout";
import type { Generation, Holder } from "./layout";
import type { ScopedAccessProps } from "./props";

export interface CredentialProps {
  readonly holder: Holder;
  readonly cluster: ClusterIdentity;
  readonly mount: string;
  readonly claims: Claims;
  /** The access namespace. */
  readonly namespace: string;
  /** The addresses that prove that a namespace exists. A resource in `dependsOn` would cost a token. */
  readonly namespaceGate: (namespace: string) => string[];
  readonly providers: NonNullable<ScopedAccessProps["providers"]>;
}

/** The accounts of a holder, the delivered one first. */
type Accounts = [Account, ...Account[]];

/** Everything that one holder has, in three parts: accounts issue, bindings grant, and Vault delivers. */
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
    this.vaultPath = `${mount}/${cluster.name}/${holder.key}`;
    const accounts = this.issue();
    const grants = this.grant(accounts);
    const bindings = grants.map(({ binding }) => binding);
    const roles = grants.flatMap(({ role }) => role ?? []);
    const adopted = adoptedSecretOf(holder) !== undefined;
    const first = accounts.find(({ node }) => node.id === "A") ?? accounts[0];
    const claim = props.claims.add(holder.key, first, adopted);
    const delivery = this.deliver(accounts, [...bindings.map(addressOf), claim]);

    nameRotatables(this, holder.key);
    declare(this, () => ({
      kind: "token",
      version: holder.version,
      resources: {
        issuer: accounts.flatMap(({ resources }) => resources).map(addressOf),
        grant: bindings.map(addressOf),
        roles: roles.length > 0 ? roles.map(addressOf) : undefined,
        delivery: [claim, ...delivery.map(addressOf)],
      },
      facts: {
        namespace,
        account: accounts[0].name,
        formerAccount: accounts[1]?.name,
        binding: bindingName(namespace, holder.username),
        adopted: adopted || undefined,
        overlap: holder.rotation === "overlap" || undefined,
        expiresAfter: holder.expiresAfter,
        grants: grantsOf(holder),
        vaultPath: this.vaultPath,
        endpoint: cluster.digest,
        clusterProvider: referenceTo(providers.kubernetes),
        vaultProvider: referenceTo(providers.vault),
      },
    }));
  }

  private issue(): Accounts {
    const { holder, namespace, namespaceGate, providers } = this.props;
    const addAccount = (generation: Generation): Account =>
      new Account(this, generation.slot, {
        ...generation,
        namespace,
        adoptedSecret: adoptedSecretOf(holder),
        expiring: holder.expiresAfter !== undefined,
        provider: providers.kubernetes,
        dependsOn: namespaceGate(namespace),
      });
    const [current, ...previous] = generationsOf(holder);
    return [addAccount(current), ...previous.map(addAccount)];
  }

  private grant(accounts: Accounts): Grant[] {
    const { holder, namespace: home, namespaceGate, providers } = this.props;
    const to = { username: holder.username, home, accountNames: accounts.map(({ name }) => name) };
    const accountAddresses = accounts.map(({ serviceAccount }) => addressOf(serviceAccount));
    return grantsOf(holder).flatMap((rights) =>
      addGrant(this, rights, {
        ...to,
        accountAddresses,
        namespaceGate,
        provider: providers.kubernetes,
      }),
    );
  }

  private deliver([account, ...older]: Accounts, after: string[]): TerraformResource[] {
    const { holder, cluster, namespace, mount, providers } = this.props;
    const { expiresAfter, username, key } = holder;
    // On every account: when one kind of entry gives way to the other at the same path, whichever
    // account is replaced puts the deletion before the write.
    const dependsOn = [...after, ...older.map(({ serviceAccount }) => addressOf(serviceAccount))];
    const fields = (token?: Expression): Record<string, unknown> =>
      entryFields(cluster, holder, token);
    if (expiresAfter !== undefined) {
      const [seconds, path] = [durationSeconds(expiresAfter), `${cluster.name}/${key}`];
      const entry = { account, username, namespace, seconds, mount, path, fields };
      return new ExpiringEntry(this, "Expiring", { ...entry, providers, dependsOn }).resources;
    }
    // Not vault_kv_secret_v2, which never reads contents back and records a failed write as done.
    const entry = new GenericSecret(this, "Entry", {
      provider: providers.vault,
      path: this.vaultPath,
      dataJson: toJson(fields(account.token)),
      deleteAllVersions: true,
    });
    entry.dependsOn = dependsOn;
    return [entry];
  }
}
