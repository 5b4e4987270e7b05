import { z } from "zod";
import { accessKeys, caData, pathSegment, serverUrl } from "../../lib/access/schema";
import { crossChecked, exactlyOne, text } from "../../lib/core/rules";
import { validate } from "../../lib/core/validation";
import type { Report } from "../../lib/core/validation";
import { checkOvh, ovhKeys } from "../../lib/ovh/schema";
import { kubeconfigSchema } from "./kubeconfig";

const ovh = crossChecked(
  z.strictObject({
    ...ovhKeys,
    endpoint: text().optional().describe("The OVH API endpoint, such as ovh-eu"),
  }),
  checkOvh,
);

const access = z.strictObject({
  provider: pathSegment
    .optional()
    .describe("First segment of the Vault path; by default ovh, aws or kubernetes"),
  ...accessKeys,
  server: serverUrl.optional().describe("The URL in the kubeconfigs, if not the cluster's own"),
  caData: caData.optional().describe("The CA in the kubeconfigs, if not the cluster's own"),
});

function clusterKeys(dir: string) {
  return z.strictObject({
    ovh: ovh.optional().describe("An OVH Managed Kubernetes cluster"),
    kubeconfig: kubeconfigSchema(dir)
      .optional()
      .describe("Any other cluster; beside another kind, only how to connect"),
    access: access.optional().describe("Scoped access, delivered to Vault"),
  });
}

export type ClusterSettings = z.output<ReturnType<typeof clusterKeys>>;

/** Whether a cloud, and not the kubeconfig, says what the cluster's address and CA are. */
function isManaged(cluster: ClusterSettings): boolean {
  return cluster.ovh !== undefined;
}

export function vaultProviderOf(cluster: ClusterSettings): string {
  return cluster.access?.provider ?? (cluster.ovh ? "ovh" : "kubernetes");
}

function checkCluster(cluster: ClusterSettings, report: Report): void {
  const { kubeconfig, access } = cluster;
  exactlyOne(cluster, isManaged(cluster) ? ["ovh"] : ["ovh", "kubeconfig"], report);
  if (isManaged(cluster) || !access || !kubeconfig?.server) return;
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

export function clusterSchema(dir: string): z.ZodType<ClusterSettings> {
  return crossChecked(clusterKeys(dir), checkCluster);
}
