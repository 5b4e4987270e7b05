import type { Construct } from "constructs";
import { pinCluster } from "../lib/guards/cluster-pin";
import { placeInFile } from "../lib/guards/keys";
import { LoadBalancerController } from "../lib/load-balancer/load-balancer-controller";
import { sectionOf } from "./catalog";
import type { ClusterStackRef } from "./catalog";
import type { Project } from "./config/project";
import { Connection } from "./connection";
import { KeyturnStack } from "./keyturn-stack";
import { addTlsProvider } from "./providers";

/** `<cluster>-load-balancer`: the AWS Load Balancer Controller. */
export class LoadBalancerStack extends KeyturnStack {
  constructor(scope: Construct, project: Project, ref: ClusterStackRef) {
    super(scope, ref.name, project);
    const { eks, loadBalancerController: settings } = ref.cluster;
    if (!eks) return;
    const connection = new Connection(this, ref);
    connection.addAwsProvider(eks);
    connection.addHelmProvider();
    addTlsProvider(this);
    // Helm cannot say which cluster it reaches.
    connection.addKubernetesProvider();
    pinCluster(this, {});

    if (!settings) return;
    const controller = new LoadBalancerController(this, "controller", {
      ...settings,
      clusterName: eks.name,
      roleNamePrefix: `${project.settings.name}-${eks.name}`,
    });
    placeInFile(controller, sectionOf(ref));
    this.output("role_arn", controller.role.arn);
  }
}
