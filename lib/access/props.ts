import type { ITerraformDependable, TerraformProvider } from "cdktf";
import type { PolicyRule } from "../kubernetes/rbac";

export interface AccountProps {
  /**
   * Raise it to rotate the token.
   * @default 1
   */
  readonly version?: number;
  /**
   * The context's name in the kubeconfig.
   * @default `<username>@<provider>/<cloudAccount>/<requesterId>`
   */
  readonly contextName?: string;
  /**
   * The token Secret of an account that exists already. Until `version` is raised above 1, both are
   * imported and kept as they are.
   * @default - the account is created
   */
  readonly adoptSecret?: string;
}

export interface AccessUser extends AccountProps {
  /**
   * An existing ClusterRole, such as `view` or `edit`.
   * @default - none; give this or `rules`
   */
  readonly clusterRole?: string;
  /**
   * Rules for a role of the user's own.
   * @default - none; give this or `clusterRole`
   */
  readonly rules?: PolicyRule[];
  /**
   * The namespaces in which the role holds.
   * @default - none; give this or `clusterWide`
   */
  readonly namespaces?: string[];
  /**
   * Whether the role holds everywhere, the access namespace and its tokens included.
   * @default false
   */
  readonly clusterWide?: boolean;
  /**
   * `revoke` kills the old token at once; `overlap` lets it work until the next raise.
   * @default "revoke"
   */
  readonly rotation?: "revoke" | "overlap";
  /**
   * The token's life, such as `30d`. Such a token rests only in Vault, and any apply in the second
   * half of its life renews it. Needs Terraform or OpenTofu 1.11.
   * @default - it never expires
   */
  readonly expiresAfter?: string;
}

export interface AccessAdmin extends AccountProps {
  /**
   * The management account's name.
   * @default "admin"
   */
  readonly username?: string;
}

export interface ScopedAccessProps {
  /** The accounts live in the namespace `<name>-access`. */
  readonly name: string;
  /** The API server's URL, as the kubeconfigs' holders reach it. */
  readonly server: string;
  /** The API server's CA certificate, as base64 of the PEM. */
  readonly caData: string;
  /**
   * The KV version 2 mount in Vault.
   * @default "secret"
   */
  readonly mount?: string;
  /**
   * The first segment of the Vault path.
   * @default "kubernetes"
   */
  readonly provider?: string;
  /** The second segment of the Vault path. */
  readonly cloudAccount: string;
  /** The third segment of the Vault path. */
  readonly requesterId: string;
  /**
   * The users, by name.
   * @default - none
   */
  readonly users?: Record<string, AccessUser>;
  /**
   * A cluster-admin management account, delivered to `…/admin`.
   * @default - none
   */
  readonly admin?: AccessAdmin;
  /**
   * Namespaces to create where they are missing. Needs a Helm provider.
   * @default - none
   */
  readonly createNamespaces?: string[];
  /**
   * Whether a namespace that was created is deleted when it leaves the list, and on destroy.
   * @default false
   */
  readonly deleteNamespaces?: boolean;
  /**
   * Provider configurations to use.
   * @default - the stack's default ones
   */
  readonly providers?: {
    readonly kubernetes?: TerraformProvider;
    readonly vault?: TerraformProvider;
    readonly helm?: TerraformProvider;
  };
  /**
   * What must exist first, such as node pools or users' namespaces.
   * @default - nothing
   */
  readonly dependsOn?: ITerraformDependable[];
}
