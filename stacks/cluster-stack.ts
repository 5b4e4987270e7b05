import type { Construct } from "constructs";
import { OvhCluster } from "../lib/ovh/ovh-cluster";
import type { ClusterStackRef } from "./catalog";
import type { Project } from "./config/project";
import { KeyturnStack } from "./keyturn-stack";
import { addOvhProvider } from "./providers";

export const KUBE_ID_OUTPUT = "kube_id";

/** `<cluster>-cluster`: an OVH cluster that keyturn creates. */
export class ClusterStack extends KeyturnStack {
  constructor(scope: Construct, project: Project, { name, clusterName, cluster }: ClusterStackRef) {
    super(scope, name, project);
    if (!cluster.ovh) return;
    const { endpoint, ...settings } = cluster.ovh;
    addOvhProvider(this, endpoint);
    const { kubeId } = new OvhCluster(this, "cluster", {
      name: `${project.settings.name}-${clusterName}`,
      ...settings,
    });
    this.output(KUBE_ID_OUTPUT, kubeId);
  }
}
