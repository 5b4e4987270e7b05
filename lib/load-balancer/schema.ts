import { z } from "zod";
import { crossChecked, duration, flag, knownAtSynth, matching, text } from "../core/rules";
import type { Report } from "../core/validation";
import { checkRoleOptions, eksClusterKeys, roleOptionKeys } from "../iam/schema";
import { dnsLabel, namespaceName } from "../kubernetes/names";
import { caData, certificateOptionKeys, checkCertificateOptions } from "../tls/schema";
import { CHART_NAME, chartRule, chartVersionRule, isBefore, resolveChart } from "./chart";
import { userValues } from "./values";

export const chartReference = knownAtSynth(text(chartRule));

export const loadBalancerKeys = {
  ...certificateOptionKeys,
  ...roleOptionKeys,
  chart: chartReference.default(CHART_NAME),
  repository: text().optional().describe("The chart repository, or a mirror of it"),
  chartVersion: knownAtSynth(text(chartVersionRule))
    .optional()
    .describe("The chart's exact version; by default 3.5.0, or that of a local folder"),
  releaseName: text(dnsLabel(48)).default(CHART_NAME).describe("The Helm release's name"),
  namespace: namespaceName.default("kube-system").describe("The controller's namespace"),
  vpcId: text(matching(/^vpc-[0-9a-f]+$/, "is not a VPC's id; write it like vpc-0123abcd"))
    .optional()
    .describe("The VPC of the load balancers; by default the cluster's"),
  sharedVpc: flag.default(false).describe("Another account owns the VPC"),
  values: userValues.prefault({}).describe("The chart's values, merged deeply with keyturn's"),
  adoptCaData: caData
    .optional()
    .describe("The CA of a controller that Helm installed, trusted for caVersion 1"),
  upgradeCrds: flag.default(true).describe("Keep the chart's CRDs up to date"),
  wait: flag.default(true).describe("Wait for the pods to be ready"),
  timeout: duration("1s", "1h").default("10m").describe("How long Helm waits"),
};

export type LoadBalancerSettings = z.output<z.ZodObject<typeof loadBalancerKeys>>;

export function checkLoadBalancer(settings: LoadBalancerSettings, report: Report): void {
  checkCertificateOptions(settings, report);
  checkRoleOptions(settings, report);
  if (settings.identity === "irsa" && settings.values.serviceAccount?.create === false) {
    const remedy = "remove it, or use identity: pod-identity";
    report(
      ["values", "serviceAccount", "create"],
      `leaves no account to carry the role; ${remedy}`,
    );
  }
  const { version } = resolveChart(settings);
  const fault = chartVersionRule(version);
  if (fault && !settings.chartVersion) report(["chart"], `its version ${version} ${fault}`);
  if (settings.identity === "pod-identity" && isBefore(version, "1.7.0")) {
    report(["identity"], `the chart ${version} cannot use Pod Identity; use 1.7.0 or later`);
  }
}

export const loadBalancerControllerSchema = crossChecked(
  z.strictObject({ ...loadBalancerKeys, ...eksClusterKeys }),
  checkLoadBalancer,
);
