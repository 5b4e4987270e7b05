import { availableParallelism } from "node:os";
import pMap from "p-map";
import type { Processes } from "../processes";
import { Kubernetes, startEtcd } from "./kubernetes";

const ACCESS_CONTROLLERS = [
  "serviceaccount-token-controller",
  "serviceaccount-controller",
  "namespace-controller",
  "clusterrole-aggregation-controller",
  "root-ca-certificate-publisher-controller",
];

/** Separate clusters, each with its own CA and signing key. They share one etcd, to save memory. */
export async function startFleet(processes: Processes, count: number): Promise<Kubernetes[]> {
  const options = { etcd: await startEtcd(processes), controllers: ACCESS_CONTROLLERS };
  // A start is partly waiting, so two for each core keep the machine busy.
  const concurrency = 2 * availableParallelism();
  return pMap(Array.from({ length: count }), () => Kubernetes.start(processes, options), {
    concurrency,
  });
}
