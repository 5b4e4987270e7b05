import { IAM } from "@aws-sdk/client-iam";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { AdmittingServers, ADMITTED_LABEL } from "../../sandbox/pods/admitting-server";
import { Pods } from "../../sandbox/pods/pods";
import { startEks } from "../../sandbox/servers/eks";
import { Workspace } from "../../sandbox/workspace";
import { motoClient } from "./aws";

export const CHART = process.env.LB_CHART ?? join(__dirname, "..", "fixtures", "lb-chart");

export async function eksWithPods(sandbox) {
  const servers = new AdmittingServers(sandbox);
  const [pods, moto] = await Promise.all([
    Pods.start(sandbox, () => servers.runtime),
    sandbox.startMoto(),
  ]);
  const associations = await startEks(sandbox, pods.cluster);
  return { servers, pods, cluster: pods.cluster, associations, iam: new IAM(motoClient(moto)) };
}

/** A project with its own copy of the chart and of the kubeconfig. */
export function controllerProject(live, env = {}) {
  const workspace = new Workspace(live.sandbox, env);
  const [chart, kubeconfig] = ["chart", "kubeconfig"].map((name) => join(workspace.dir, name));
  cpSync(CHART, chart, { recursive: true });
  cpSync(live.cluster.kubeconfig, kubeconfig);
  const synth = (settings) =>
    workspace.synth("prod-load-balancer", {
      name: "acme",
      clusters: {
        prod: {
          eks: { name: "prod", region: "eu-west-1" },
          kubeconfig: { path: "kubeconfig" },
          loadBalancerController: { chart: "./chart", ...settings },
        },
      },
    });
  return { workspace, chart, kubeconfig, synth };
}

/** Creates a Service, and resolves to the reason unless the webhook admitted it. */
export async function createService(cluster) {
  const service = { metadata: { generateName: "s-" }, spec: { ports: [{ port: 80 }] } };
  const url = "/api/v1/namespaces/default/services?dryRun=All";
  const { status, body } = await cluster.request("POST", url, service);
  if (status !== 201) return body.message;
  return body.metadata.labels?.[ADMITTED_LABEL] ? undefined : "the webhook was not called";
}
