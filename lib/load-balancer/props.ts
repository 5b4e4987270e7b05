import type { ITerraformDependable, TerraformProvider } from "cdktf";
import type { EksClusterOptions, RoleOptions } from "../iam/props";
import type { CertificateOptions } from "../tls/props";

/** The settings that the construct and the file share. */
export interface LoadBalancerOptions extends CertificateOptions, RoleOptions {
  /**
   * The chart: a name in `repository`, an `oci://` or `https://` address, or a local path.
   * @default "aws-load-balancer-controller"
   */
  readonly chart?: string;
  /**
   * The chart repository, or a mirror of it.
   * @default "https://aws.github.io/eks-charts"
   */
  readonly repository?: string;
  /**
   * The chart's exact version.
   * @default - that of a chart in a local folder, and otherwise 3.5.0
   */
  readonly chartVersion?: string;
  /**
   * The Helm release's name.
   * @default "aws-load-balancer-controller"
   */
  readonly releaseName?: string;
  /**
   * The controller's namespace. It is created if it is missing.
   * @default "kube-system"
   */
  readonly namespace?: string;
  /**
   * The VPC of the load balancers.
   * @default - the cluster's
   */
  readonly vpcId?: string;
  /**
   * Whether another account owns the VPC.
   * @default false
   */
  readonly sharedVpc?: boolean;
  /**
   * The chart's values, merged deeply with keyturn's.
   * @default - two replicas and a disruption budget
   */
  readonly values?: Record<string, unknown>;
  /**
   * The CA of a controller that Helm has installed already, as base64 of the PEM. While `caVersion`
   * is 1 it is trusted too, so that no request fails until its pods are replaced.
   * @default - none
   */
  readonly adoptCaData?: string;
  /**
   * Whether the chart's CRDs are kept up to date. They are never deleted.
   * @default true
   */
  readonly upgradeCrds?: boolean;
  /**
   * Whether the apply waits for the pods to be ready.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * How long Helm waits.
   * @default "10m"
   */
  readonly timeout?: string;
}

export interface LoadBalancerControllerProps extends LoadBalancerOptions, EksClusterOptions {
  /**
   * Provider configurations to use.
   * @default - the stack's default ones
   */
  readonly providers?: {
    readonly aws?: TerraformProvider;
    readonly helm?: TerraformProvider;
    readonly tls?: TerraformProvider;
  };
  /**
   * What must exist before the release, such as nodes.
   * @default - nothing
   */
  readonly dependsOn?: ITerraformDependable[];
}
