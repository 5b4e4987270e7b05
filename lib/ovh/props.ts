import type { TerraformProvider } from "cdktf";

export interface OvhTaint {
  /** The taint's key. */
  readonly key: string;
  /**
   * The taint's value.
   * @default ""
   */
  readonly value?: string;
  /** What happens to pods that do not tolerate it. */
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface OvhNodePool {
  /** The instance type, such as `b3-8`. Changing it destroys the pool. */
  readonly flavor: string;
  /**
   * The fewest nodes.
   * @default 1
   */
  readonly minNodes?: number;
  /**
   * The most nodes. The pool autoscales when this is above `minNodes`.
   * @default - `minNodes`
   */
  readonly maxNodes?: number;
  /**
   * Labels of the nodes.
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * Taints of the nodes.
   * @default - none
   */
  readonly taints?: OvhTaint[];
}

export interface OvhPrivateNetwork {
  /** The network's OpenStack id. Changing it destroys the cluster. */
  readonly id: string;
  /**
   * The nodes' subnet. OVH reads it only at creation.
   * @default - chosen by OVH
   */
  readonly nodesSubnetId?: string;
  /**
   * The load balancers' subnet.
   * @default - the nodes' subnet
   */
  readonly loadBalancersSubnetId?: string;
  /**
   * Routes the nodes' outgoing traffic through this address in the private network.
   * @default - traffic leaves by the public interface
   */
  readonly gateway?: string;
}

export interface OvhClusterProps {
  /** The Public Cloud project's id. */
  readonly serviceName: string;
  /**
   * The region to create the cluster in, such as `GRA11`.
   * @default - none; give this or `kubeId`
   */
  readonly region?: string;
  /**
   * The id of a cluster that exists, which is then only looked up.
   * @default - none; give this or `region`
   */
  readonly kubeId?: string;
  /**
   * The cluster's name at OVH.
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The Kubernetes version, as major.minor.
   * @default - OVH's default at creation
   */
  readonly version?: string;
  /**
   * When OVH applies patch releases.
   * @default - OVH's default
   */
  readonly updatePolicy?: "ALWAYS_UPDATE" | "MINIMAL_DOWNTIME" | "NEVER_UPDATE";
  /**
   * The private network to attach the nodes to.
   * @default - none
   */
  readonly privateNetwork?: OvhPrivateNetwork;
  /**
   * The node pools, by name.
   * @default - none
   */
  readonly nodePools?: Record<string, OvhNodePool>;
  /**
   * Lets a plan destroy the cluster and its pools.
   * @default false
   */
  readonly allowDestroy?: boolean;
  /**
   * The pools that a plan may destroy, by replacing or by removing them.
   * @default - none
   */
  readonly allowDestroyPools?: string[];
  /**
   * The OVH provider configuration to use.
   * @default - the stack's default one
   */
  readonly provider?: TerraformProvider;
}
