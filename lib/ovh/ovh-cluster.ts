import type { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { expr, literals } from "../core/expression";
import { parseProps } from "../core/validation";
import { DataKube, Kube, KubeNodePool } from "./bindings";
import { DestroyGuard } from "./destroy-guard";
import type { OvhClusterProps } from "./props";
import { ovhClusterSchema } from "./schema";
import type { NodePoolSettings, OvhSettings } from "./schema";

/** How to reach a cluster as its administrator. */
export interface OvhConnection {
  /** The API server's URL. */
  readonly server: string;
  /** The API server's CA certificate, as base64 of the PEM. */
  readonly caData: string;
  /** Settings for the Kubernetes provider, and for the Helm provider's `kubernetes`. */
  readonly providerConfig: {
    readonly host: string;
    readonly clusterCaCertificate: string;
    readonly clientCertificate: string;
    readonly clientKey: string;
  };
}

/** An OVH Managed Kubernetes cluster with its node pools, or a lookup of one by `kubeId`. */
export class OvhCluster extends Construct {
  /** The cluster's id, known once its node pools exist. */
  readonly kubeId: string;

  private readonly settings: OvhSettings;
  private readonly provider?: TerraformProvider;
  private lookup?: DataKube;

  constructor(scope: Construct, id: string, props: OvhClusterProps) {
    super(scope, id);
    const { provider, ...rest } = props;
    this.provider = provider;
    this.settings = parseProps(this, ovhClusterSchema, rest);
    const { kubeId, region, nodePools = {}, allowDestroy, allowDestroyPools } = this.settings;
    const poolKey = (name: string): string => `pool ${name}`;

    new DestroyGuard(this, "Protected", {
      keys: region === undefined ? [] : ["cluster", ...Object.keys(nodePools).map(poolKey)],
      released: allowDestroyPools.map(poolKey),
      enabled: !allowDestroy,
    });
    this.kubeId = region === undefined ? literals(kubeId ?? "") : this.create(region);
  }

  /** Read afresh at each plan: the resource keeps its first kubeconfig even after a reset. */
  connection(): OvhConnection {
    const lookup = (this.lookup ??= new DataKube(
      this,
      "Lookup",
      { service_name: literals(this.settings.serviceName), kube_id: this.kubeId },
      { provider: this.provider },
    ));
    const decoded = (base64: string): string => expr`base64decode(${base64})`.toString();
    const server = lookup.kubeconfigAttribute("host");
    const caData = lookup.kubeconfigAttribute("cluster_ca_certificate");
    return {
      server,
      caData,
      providerConfig: {
        host: server,
        clusterCaCertificate: decoded(caData),
        clientCertificate: decoded(lookup.kubeconfigAttribute("client_certificate")),
        clientKey: decoded(lookup.kubeconfigAttribute("client_key")),
      },
    };
  }

  private create(region: string): string {
    const { settings } = this;
    const network = settings.privateNetwork;
    const kube = new Kube(
      this,
      "Cluster",
      literals({
        service_name: settings.serviceName,
        region,
        name: settings.name ?? this.node.id,
        version: settings.version,
        update_policy: settings.updatePolicy,
        private_network_id: network?.id,
        nodes_subnet_id: network?.nodesSubnetId,
        load_balancers_subnet_id: network?.loadBalancersSubnetId,
        private_network_configuration: network?.gateway
          ? { default_vrack_gateway: network.gateway, private_network_routing_as_default: true }
          : undefined,
      }),
      { provider: this.provider, lifecycle: { preventDestroy: !settings.allowDestroy } },
    );
    const kubeId = kube.getStringAttribute("id");
    const pools = Object.entries(settings.nodePools ?? {}).map(([name, pool]) =>
      this.addPool(kubeId, name, pool),
    );
    // Through a pool's own argument, so that whatever uses the id waits for every pool.
    const ids = pools.map((pool) => pool.getStringAttribute("kube_id"));
    return expr`${[kubeId, ...ids]}[0]`.toString();
  }

  private addPool(kubeId: string, name: string, pool: NodePoolSettings): TerraformResource {
    const { serviceName, allowDestroy, allowDestroyPools } = this.settings;
    const { minNodes, maxNodes = minNodes, labels, taints } = pool;
    const autoscale = maxNodes !== minNodes;
    // The provider reads an empty template back as none, which would be a change in every plan.
    const hasTemplate = Object.keys(labels).length + taints.length > 0;
    const template = {
      metadata: { annotations: {}, finalizers: [], labels },
      spec: { taints, unschedulable: false },
    };
    return new KubeNodePool(
      this,
      `pool-${name}`,
      literals({
        service_name: serviceName,
        kube_id: kubeId,
        name,
        flavor_name: pool.flavor,
        autoscale,
        min_nodes: minNodes,
        max_nodes: maxNodes,
        desired_nodes: autoscale ? undefined : minNodes,
        template: hasTemplate ? template : undefined,
      }),
      {
        provider: this.provider,
        lifecycle: {
          preventDestroy: !allowDestroy && !allowDestroyPools.includes(name),
          postcondition: [
            {
              // The provider counts this status as a successful creation.
              condition: expr`self.status != "ERROR"`.toString(),
              errorMessage: `OVH reports the node pool ${name} in status ERROR. Check the project's quota and the flavor.`,
            },
          ],
        },
      },
    );
  }
}
