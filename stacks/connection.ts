import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { expr, literals } from "../lib/core/expression";
import { OvhCluster } from "../lib/ovh/ovh-cluster";
import { eksExec, gkeExec } from "./auth-plugin";
import type { ExecConfig } from "./auth-plugin";
import { stackName } from "./catalog";
import type { ClusterStackRef } from "./catalog";
import { KUBE_ID_OUTPUT } from "./cluster-stack";
import type { ClusterSettings, EksSettings } from "./config/cluster-schema";
import type { KeyturnStack } from "./keyturn-stack";
import { addAwsProvider, addOvhProvider } from "./providers";
import { StackOutputs } from "./state/backend";
import { stateLocation } from "./state/location";

/** The settings that the Kubernetes and Helm providers share. */
interface ProviderConfig {
  readonly host?: string;
  readonly clusterCaCertificate?: string;
  readonly configPath?: string;
  readonly configContext?: string;
  readonly exec?: ExecConfig;
}

interface Endpoint {
  readonly server: string;
  readonly caData: string;
  readonly providerConfig: ProviderConfig;
}

/** The provider runs the plugin whenever it needs a token, so no plan or state ever holds one. */
function throughPlugin(server: string, caData: string, exec: ExecConfig): Endpoint {
  const clusterCaCertificate = expr`base64decode(${caData})`.toString();
  const providerConfig = literals({ host: server, clusterCaCertificate, exec });
  return { server, caData, providerConfig };
}

/** How a stack reaches its cluster. Lookups and providers are added only when asked for. */
export class Connection {
  private found?: Endpoint;
  private hasAws = false;

  constructor(
    private readonly stack: KeyturnStack,
    private readonly ref: ClusterStackRef,
  ) {}

  /** The cluster's own address and CA, even when Terraform connects through a tunnel. */
  get endpoint(): Endpoint {
    return (this.found ??= this.find());
  }

  addKubernetesProvider(): void {
    const { exec, ...config } = this.providerConfig();
    this.stack.use(
      new KubernetesProvider(this.stack, "kubernetes", { ...config, exec: exec && [exec] }),
    );
  }

  addHelmProvider(): void {
    this.stack.use(new HelmProvider(this.stack, "helm", { kubernetes: this.providerConfig() }));
  }

  addAwsProvider(eks: EksSettings): void {
    if (!this.hasAws) addAwsProvider(this.stack, eks);
    this.hasAws = true;
  }

  private providerConfig(): ProviderConfig {
    const { kubeconfig } = this.ref.cluster;
    if (!kubeconfig) return this.endpoint.providerConfig;
    return literals({ configPath: kubeconfig.path, configContext: kubeconfig.context });
  }

  private find(): Endpoint {
    const { ovh, eks, gke, kubeconfig } = this.ref.cluster;
    if (ovh) return this.findOvh(ovh);
    if (eks) return this.findEks(eks);
    if (gke) return throughPlugin(gke.endpoint, gke.caData, gkeExec());
    return { server: "", caData: "", ...kubeconfig, providerConfig: {} };
  }

  private findOvh({
    endpoint,
    serviceName,
    kubeId,
  }: NonNullable<ClusterSettings["ovh"]>): Endpoint {
    const { stack } = this;
    addOvhProvider(stack, endpoint);
    const creator = stateLocation(stack.project, stackName(this.ref.clusterName, "cluster"));
    kubeId ??= new StackOutputs(stack, "created", creator).getString(KUBE_ID_OUTPUT);
    return new OvhCluster(stack, "cluster", { serviceName, kubeId }).connection();
  }

  private findEks(eks: EksSettings): Endpoint {
    this.addAwsProvider(eks);
    const cluster = new DataAwsEksCluster(this.stack, "cluster", { name: eks.name });
    const caData = cluster.getStringAttribute("certificate_authority[0].data");
    return throughPlugin(cluster.endpoint, caData, eksExec(eks));
  }
}
