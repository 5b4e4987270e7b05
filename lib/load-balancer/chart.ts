import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import type { Rule } from "../core/rules";

export const CHART_NAME = "aws-load-balancer-controller";
const REPOSITORY = "https://aws.github.io/eks-charts";
const PINNED_VERSION = "3.5.0";

export interface ChartChoice {
  readonly chart: string;
  readonly repository?: string;
  readonly chartVersion?: string;
}

export interface ResolvedChart {
  /** The name in Chart.yaml, from which the chart derives its Service's. */
  readonly name: string;
  readonly version: string;
  readonly repository?: string;
  readonly localPath?: string;
}

export function isLocalChart(chart: string): boolean {
  return /^[./]/.test(chart);
}

export function isBefore(version: string, other: string): boolean {
  const padded = (text: string): string => text.replace(/\d+/g, (part) => part.padStart(9, "0"));
  return padded(version) < padded(other);
}

export const chartVersionRule: Rule = (version) => {
  if (!/^\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version)) {
    return `is not an exact version; write it like ${PINNED_VERSION}`;
  }
  if (isBefore(version, "1.3.0")) return "cannot take a certificate; use 1.3.0 or later";
  if (version.startsWith("2.")) {
    return `is a version of the controller; its chart is 1${version.slice(1)} or near it`;
  }
  return /^3\.2\.[01]$/.test(version)
    ? "crashes without the newest Gateway API CRDs; use 3.2.2 or later"
    : undefined;
};

export const chartRule: Rule = (chart) => {
  if (!isLocalChart(chart)) return chart.trim() ? undefined : "is empty; give a name or a path";
  const packed = statSync(chart, { throwIfNoEntry: false })?.isFile();
  return packed || existsSync(join(chart, "Chart.yaml"))
    ? undefined
    : "holds no Chart.yaml; give the chart's folder or its .tgz";
};

export function resolveChart({ chart, repository, chartVersion }: ChartChoice): ResolvedChart {
  const pinned = { name: CHART_NAME, version: chartVersion ?? PINNED_VERSION };
  if (!isLocalChart(chart)) {
    return { ...pinned, repository: repository ?? (chart.includes("/") ? undefined : REPOSITORY) };
  }
  const localPath = resolve(chart);
  if (statSync(localPath).isFile()) return { ...pinned, localPath };
  const text = readFileSync(join(localPath, "Chart.yaml"), "utf8");
  const { name, version } = parse(text, { schema: "failsafe" }) as ResolvedChart;
  return { name, version: chartVersion ?? version, localPath };
}
