import { z } from "zod";
import { isToken } from "../core/expression";
import {
  anyText,
  crossChecked,
  exactlyOne,
  flag,
  matching,
  named,
  text,
  textMap,
  wholeNumber,
} from "../core/rules";
import type { Report } from "../core/validation";
import { dnsLabel } from "../kubernetes/names";

const nodeCount = wholeNumber(0, 100);

const taint = z.strictObject({
  key: text().describe("The taint's key"),
  value: anyText.default("").describe("The taint's value"),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).describe("The taint's effect"),
});

const nodePool = crossChecked(
  z.strictObject({
    flavor: text().describe("The instance type; changing it destroys the pool"),
    minNodes: nodeCount.default(1).describe("The fewest nodes"),
    maxNodes: nodeCount.optional().describe("The most nodes; above minNodes, the pool autoscales"),
    labels: textMap.default({}).describe("Labels of the nodes"),
    taints: z.array(taint).default([]).describe("Taints of the nodes"),
  }),
  ({ minNodes, maxNodes = minNodes }, report) => {
    if (!isToken(maxNodes) && maxNodes < minNodes) {
      report(["maxNodes"], `${maxNodes} is below minNodes; use at least ${minNodes}`);
    }
  },
);

const creationKeys = {
  name: text().optional().describe("The cluster's name at OVH"),
  version: text(matching(/^\d+\.\d+$/, "is not a major.minor version; write it like 1.33"))
    .optional()
    .describe("The Kubernetes version, as major.minor"),
  updatePolicy: z
    .enum(["ALWAYS_UPDATE", "MINIMAL_DOWNTIME", "NEVER_UPDATE"])
    .optional()
    .describe("When OVH applies patch releases"),
  privateNetwork: z
    .strictObject({
      id: text().describe("The network's OpenStack id; changing it destroys the cluster"),
      nodesSubnetId: text().optional().describe("The nodes' subnet, read only at creation"),
      loadBalancersSubnetId: text().optional().describe("The load balancers' subnet"),
      gateway: text().optional().describe("Routes outgoing traffic through this address"),
    })
    .optional()
    .describe("The private network to attach the nodes to"),
  nodePools: named(dnsLabel(), nodePool).optional().describe("The node pools, by name"),
};

export const ovhKeys = {
  serviceName: text().describe("The Public Cloud project's id"),
  region: text().optional().describe("Where to create the cluster; or give kubeId"),
  kubeId: text().optional().describe("The id of a cluster that exists"),
  ...creationKeys,
  allowDestroy: flag.default(false).describe("Lets a plan destroy the cluster and its pools"),
  allowDestroyPools: z
    .array(text(dnsLabel()))
    .default([])
    .describe("The pools that a plan may replace or remove"),
};

export type OvhSettings = z.output<z.ZodObject<typeof ovhKeys>>;
export type NodePoolSettings = z.output<typeof nodePool>;

export function checkOvh(ovh: OvhSettings, report: Report): void {
  exactlyOne(ovh, ["region", "kubeId"], report);
  if (ovh.kubeId === undefined || ovh.region !== undefined) return;
  for (const key of Object.keys(creationKeys).filter((key) => Reflect.get(ovh, key))) {
    report([key], "has no effect on a cluster that is looked up by kubeId; remove it");
  }
}

export const ovhClusterSchema = crossChecked(z.strictObject(ovhKeys), checkOvh);
