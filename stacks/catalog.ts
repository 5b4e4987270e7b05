import type { ClusterSettings } from "./config/cluster-schema";
import type { Settings } from "./config/schema";

/** Which stacks a configuration has. Each cluster's are listed in the order they deploy in. */

const CLUSTER_STACKS = {
  cluster: (cluster: ClusterSettings) => cluster.ovh?.region,
  access: (cluster: ClusterSettings) => cluster.access,
  "load-balancer": (cluster: ClusterSettings) => cluster.loadBalancerController,
};

export type ClusterStackKind = keyof typeof CLUSTER_STACKS;

export interface ClusterStackRef {
  readonly name: string;
  readonly kind: ClusterStackKind;
  readonly clusterName: string;
  readonly cluster: ClusterSettings;
}

export const CERTIFICATES = "certificates";

export type StackRef = ClusterStackRef | { readonly name: string; readonly kind: "certificates" };

export function stackName(clusterName: string, kind: ClusterStackKind): string {
  return `${clusterName}-${kind}`;
}

export function stacksOf(settings: Settings): StackRef[] {
  const stacks: StackRef[] = Object.entries(settings.clusters).flatMap(([clusterName, cluster]) =>
    (Object.keys(CLUSTER_STACKS) as ClusterStackKind[])
      .filter((kind) => CLUSTER_STACKS[kind](cluster) !== undefined)
      .map((kind) => ({ name: stackName(clusterName, kind), kind, clusterName, cluster })),
  );
  return settings.certificates ? [...stacks, { name: CERTIFICATES, kind: CERTIFICATES }] : stacks;
}
