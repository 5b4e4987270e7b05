import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { Construct } from "constructs";
import { addressOf, expr } from "../core/expression";
import { share } from "../core/share";
import { parseProps } from "../core/validation";
import { withoutStackTraces } from "../core/cdktf-internals";
import { exemptNamespaces } from "../kubernetes/exempt-namespaces";
import { MANAGED_BY, SHARED_METADATA } from "../kubernetes/names";
import { ifPlain, openManifest } from "../rotation/declare";
import { adopt } from "./adoption";
import { Credential } from "./credential";
import { endpointDigest } from "./facts";
import { accessNamespace, ADMIN, adoptedSecretOf, holdersOf, vaultFolder } from "./layout";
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

  constructor(scope: Construct, id: string, props: ScopedAccessProps) {
    super(scope, id);
    const { providers = {}, dependsOn, ...rest } = props;
    const settings = parseProps(this, scopedAccessSchema, rest);
    const holders = holdersOf(settings);

    this.namespace = accessNamespace(settings.name);
    openManifest(this);
    exemptNamespaces(this).add(this.namespace);
    const home = new NamespaceV1(this, "Namespace", {
      provider: providers.kubernetes,
      dependsOn,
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
    const shared = {
      cluster: { name: vaultFolder(settings), server, caData, digest },
      mount: settings.mount,
      namespace: this.namespace,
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
}
