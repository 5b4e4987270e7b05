import type { ClusterSettings } from "./config/cluster-schema";
import type { Settings } from "./config/schema";

/** Which stacks a configuration has. Each cluster's are listed in the order they deploy in. */

const SECTIONS = {
  cluster: "ovh",
  access: "access",
  "load-balancer": "loadBalancerController",
  webhooks: "webhooks",
} as const;

export type ClusterStackKind = keyof typeof SECTIONS;
export const CLUSTER_STACK_KINDS = Object.keys(SECTIONS) as ClusterStackKind[];

/** The key of a cluster that a kind of stack comes from. */
export function sectionOf(kind: ClusterStackKind): keyof ClusterSettings {
  return SECTIONS[kind];
}

export function hasStack(cluster: ClusterSettings, kind: ClusterStackKind): boolean {
  return (kind === "cluster" ? cluster.ovh?.region : cluster[sectionOf(kind)]) !== undefined;
}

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
    CLUSTER_STACK_KINDS.filter((kind) => hasStack(cluster, kind)).map((kind) => ({
      name: stackName(clusterName, kind),
      kind,
      clusterName,
      cluster,
    })),
  );
  return settings.certificates ? [...stacks, { name: CERTIFICATES, kind: CERTIFICATES }] : stacks;
}
