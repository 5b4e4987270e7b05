import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { literals } from "../lib/core/expression";
import { OvhProvider } from "../lib/ovh/bindings";
import { OvhCluster } from "../lib/ovh/ovh-cluster";
import { stackName } from "./catalog";
import type { ClusterStackRef } from "./catalog";
import { KUBE_ID_OUTPUT } from "./cluster-stack";
import type { ClusterSettings } from "./config/cluster-schema";
import type { KeyturnStack } from "./keyturn-stack";
import { StackOutputs, stateLocation } from "./state/backend";

interface Endpoint {
  readonly server: string;
  readonly caData: string;
  /** The settings that the Kubernetes and Helm providers share. */
  readonly providerConfig: object;
}

/** How a stack reaches its cluster. Lookups and providers are added only when asked for. */
export class Connection {
  private found?: Endpoint;

  constructor(
    private readonly stack: KeyturnStack,
    private readonly ref: ClusterStackRef,
  ) {}

  /** The cluster's own address and CA, even when Terraform connects through a tunnel. */
  get endpoint(): Endpoint {
    return (this.found ??= this.find());
  }

  addKubernetesProvider(): void {
    this.stack.use(new KubernetesProvider(this.stack, "kubernetes", this.providerConfig()));
  }

  addHelmProvider(): void {
    this.stack.use(new HelmProvider(this.stack, "helm", { kubernetes: this.providerConfig() }));
  }

  private providerConfig(): object {
    const { kubeconfig } = this.ref.cluster;
    if (!kubeconfig) return this.endpoint.providerConfig;
    return literals({ configPath: kubeconfig.path, configContext: kubeconfig.context });
  }

  private find(): Endpoint {
    const { ovh, kubeconfig } = this.ref.cluster;
    if (ovh) return this.findOvh(ovh);
    return { server: "", caData: "", ...kubeconfig, providerConfig: {} };
  }

  private findOvh({
    endpoint,
    serviceName,
    kubeId,
  }: NonNullable<ClusterSettings["ovh"]>): Endpoint {
    const { stack } = this;
    new OvhProvider(stack, "ovh", literals({ endpoint }));
    const creator = stateLocation(stack.project, stackName(this.ref.clusterName, "cluster"));
    kubeId ??= new StackOutputs(stack, "created", creator).getString(KUBE_ID_OUTPUT);
    return new OvhCluster(stack, "cluster", { serviceName, kubeId }).connection();
  }
}
