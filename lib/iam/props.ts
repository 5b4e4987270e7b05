import type { TerraformProvider } from "cdktf";

/** A statement of an IAM policy, as IAM spells it. Policy variables such as `${aws:x}` stay text. */
export interface PolicyStatement {
  /**
   * A name for the statement.
   * @default - none
   */
  readonly Sid?: string;
  /** Whether it allows or denies. */
  readonly Effect: "Allow" | "Deny";
  /** The actions. */
  readonly Action: string[];
  /** The resources' ARNs. */
  readonly Resource: string | string[];
  /**
   * Conditions, by operator and key.
   * @default - none
   */
  readonly Condition?: Record<string, Record<string, string | string[]>>;
}

/** The settings of a ServiceAccount's IAM role. */
export interface RoleOptions {
  /**
   * How pods get the role. Pod Identity needs its agent on the nodes.
   * @default "irsa"
   */
  readonly identity?: "irsa" | "pod-identity";
  /**
   * For IRSA: create the cluster's IAM OIDC provider, rather than look it up.
   * @default false
   */
  readonly createOidcProvider?: boolean;
  /**
   * The role's path.
   * @default "/"
   */
  readonly rolePath?: string;
  /**
   * The ARN of the role's permissions boundary.
   * @default - none
   */
  readonly permissionsBoundary?: string;
  /**
   * Tags of the IAM resources.
   * @default - none
   */
  readonly tags?: Record<string, string>;
}

/** An EKS cluster that exists. */
export interface EksClusterOptions {
  /** The cluster's name in EKS. */
  readonly clusterName: string;
  /**
   * The cluster's region.
   * @default - the AWS provider's
   */
  readonly region?: string;
  /**
   * The start of the role's name, which ends in a hash of the cluster and the account.
   * @default - the cluster's name
   */
  readonly roleNamePrefix?: string;
}

export interface ServiceAccountRoleProps extends RoleOptions, EksClusterOptions {
  /** The ServiceAccount's namespace. */
  readonly namespace: string;
  /** The ServiceAccount's name. It is not created: give it the role's `annotations`. */
  readonly serviceAccountName: string;
  /**
   * Managed policies to attach, by a name of your choice.
   * @default - none
   */
  readonly policyArns?: Record<string, string>;
  /**
   * The AWS provider configuration to use.
   * @default - the stack's default one
   */
  readonly provider?: TerraformProvider;
}
