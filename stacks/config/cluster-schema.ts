import { existsSync } from "node:fs";
import { z } from "zod";
import { accessKeys, pathSegment, serverUrl } from "../../lib/access/schema";
import { eksClusterName, region } from "../../lib/aws/shapes";
import { durationSeconds } from "../../lib/core/duration";
import { crossChecked, exactlyOne, text } from "../../lib/core/rules";
import { validate } from "../../lib/core/validation";
import type { Report } from "../../lib/core/validation";
import { CHART_NAME } from "../../lib/load-balancer/chart";
import {
  chartReference,
  checkLoadBalancer,
  loadBalancerKeys,
} from "../../lib/load-balancer/schema";
import { checkOvh, ovhKeys } from "../../lib/ovh/schema";
import { caData } from "../../lib/tls/schema";
import { awsIdentityKeys, checkAwsIdentity } from "./aws-identity";
import { kubeconfigSchema } from "./kubeconfig";
import { resolvePath } from "./paths";
import type { Folder } from "./paths";
import { rotationCounts } from "./shapes";
import { webhooksSchema } from "./webhook-schema";

const ovh = crossChecked(
  z.strictObject({
    ...ovhKeys,
    endpoint: text().optional().describe("The OVH API endpoint, such as ovh-eu"),
  }),
  checkOvh,
);

const eks = crossChecked(
  z.strictObject({
    name: eksClusterName.describe("The cluster's name in EKS"),
    region: region.describe("The cluster's region"),
    ...awsIdentityKeys,
  }),
  checkAwsIdentity,
);

/** GKE shows its endpoint as a bare address. */
const withScheme = (host: unknown): unknown =>
  typeof host === "string" && !host.includes("://") ? `https://${host}` : host;

const gke = z.strictObject({
  endpoint: z.preprocess(withScheme, serverUrl).describe("The API server's address or URL"),
  caData: caData.describe("The cluster's CA certificate, as base64 of the PEM"),
});

const access = z.strictObject({
  provider: pathSegment
    .optional()
    .describe("First segment of the Vault path; by default ovh, aws or kubernetes"),
  ...accessKeys,
  rotations: rotationCounts
    .optional()
    .describe("By user, a number added to their version; rotate writes it for shared definitions"),
  server: serverUrl.optional().describe("The URL in the kubeconfigs, if not the cluster's own"),
  caData: caData.optional().describe("The CA in the kubeconfigs, if not the cluster's own"),
});

function loadBalancerSchema(dir: Folder) {
  if (dir === null) {
    // The check would open a local chart for its version.
    return crossChecked(
      z.strictObject({ ...loadBalancerKeys, chart: text().default(CHART_NAME) }),
      (settings, report) => checkLoadBalancer({ ...settings, chart: CHART_NAME }, report),
    );
  }
  const nearby = (chart: unknown): unknown => {
    if (typeof chart !== "string" || chart === "") return chart;
    const path = resolvePath(dir, chart);
    return /^[./~]/.test(chart) || existsSync(path) ? path : chart;
  };
  const chart = z
    .preprocess(nearby, chartReference)
    .default(CHART_NAME)
    .describe("A name in the repository, an oci:// or https:// address, or a local path");
  return crossChecked(z.strictObject({ ...loadBalancerKeys, chart }), checkLoadBalancer);
}

function clusterKeys(dir: Folder) {
  return z.strictObject({
    ovh: ovh.optional().describe("An OVH Managed Kubernetes cluster"),
    eks: eks.optional().describe("An EKS cluster that exists"),
    gke: gke.optional().describe("A GKE cluster that exists"),
    kubeconfig: kubeconfigSchema(dir)
      .optional()
      .describe("Any other cluster; beside another kind, only how to connect"),
    access: access.optional().describe("Scoped access, delivered to Vault"),
    loadBalancerController: loadBalancerSchema(dir)
      .optional()
      .describe("The AWS Load Balancer Controller; {} takes every default"),
    webhooks: webhooksSchema(dir)
      .optional()
      .describe("Admission webhooks and Pepr modules, by name"),
  });
}

export type ClusterSettings = z.output<ReturnType<typeof clusterKeys>>;

export type EksSettings = z.output<typeof eks>;

const CLOUDS = ["ovh", "eks", "gke"] as const;

export function vaultProviderOf(cluster: ClusterSettings): string {
  return cluster.access?.provider ?? (cluster.ovh ? "ovh" : cluster.eks ? "aws" : "kubernetes");
}

const LONGEST_TOKEN = { eks: "24h", gke: "48h" };

function checkTokenLives(cluster: ClusterSettings, report: Report): void {
  const cloud = cluster.eks ? "eks" : cluster.gke && "gke";
  if (!cloud) return;
  for (const [name, user] of Object.entries(cluster.access?.users ?? {})) {
    if (!(durationSeconds(user?.expiresAfter ?? "") > durationSeconds(LONGEST_TOKEN[cloud])))
      continue;
    report(
      ["access", "users", name, "expiresAfter"],
      `"${user.expiresAfter}" is more than ${cloud.toUpperCase()} grants; use at most ${LONGEST_TOKEN[cloud]}`,
    );
  }
}

function checkCluster(cluster: ClusterSettings, report: Report): void {
  const { kubeconfig, access } = cluster;
  const managed = CLOUDS.some((cloud) => cluster[cloud] !== undefined);
  exactlyOne(cluster, managed ? [...CLOUDS] : [...CLOUDS, "kubeconfig"], report);
  if (cluster.loadBalancerController && !cluster.eks) {
    report(["loadBalancerController"], "needs an EKS cluster; add eks: { name, region }");
  }
  checkTokenLives(cluster, report);
  if (managed || !access || !kubeconfig?.server) return;
  if (validate(serverUrl, access.server ?? kubeconfig.server).problems) {
    report(["access", "server"], `is needed, as the kubeconfig's server is not an https:// URL`);
  }
  if (validate(caData, access.caData ?? kubeconfig.caData).problems) {
    report(
      ["access", "caData"],
      "is needed, as the kubeconfig holds no CA; give base64 of the PEM",
    );
  }
}

export function clusterSchema(dir: Folder): z.ZodType<ClusterSettings> {
  return crossChecked(clusterKeys(dir), checkCluster);
}
