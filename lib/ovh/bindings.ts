import { TerraformDataSource, TerraformProvider } from "cdktf";
import type { TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";
import { PlainResource } from "../core/plain-resource";

/** The part of the `ovh/ovh` provider that keyturn uses. It has no prebuilt bindings. */

export interface OvhProviderProps {
  /**
   * The API endpoint, such as `ovh-eu`. Keys come from `OVH_*` in the environment.
   * @default - `OVH_ENDPOINT`
   */
  readonly endpoint?: string;
  /**
   * A name for a further configuration of the provider.
   * @default - the default configuration
   */
  readonly alias?: string;
}

export class OvhProvider extends TerraformProvider {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: OvhProviderProps = {},
  ) {
    super(scope, id, {
      terraformResourceType: "ovh",
      terraformProviderSource: "ovh/ovh",
      terraformGeneratorMetadata: { providerName: "ovh", providerVersionConstraint: "~> 2.19" },
    });
  }

  override get alias(): string | undefined {
    return this.props.alias;
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { endpoint: this.props.endpoint };
  }
}

interface KubeArguments {
  service_name: string;
  region: string;
  name?: string;
  version?: string;
  update_policy?: string;
  private_network_id?: string;
  nodes_subnet_id?: string;
  load_balancers_subnet_id?: string;
  private_network_configuration?: {
    default_vrack_gateway: string;
    private_network_routing_as_default: boolean;
  };
}

export class Kube extends PlainResource<KubeArguments> {
  constructor(scope: Construct, id: string, args: KubeArguments, meta: TerraformMetaArguments) {
    super(scope, id, "ovh_cloud_project_kube", args, meta);
  }
}

interface PoolArguments {
  service_name: string;
  kube_id: string;
  name: string;
  flavor_name: string;
  autoscale: boolean;
  min_nodes: number;
  max_nodes: number;
  desired_nodes?: number;
  template?: {
    metadata: {
      annotations: Record<string, string>;
      finalizers: string[];
      labels: Record<string, string>;
    };
    spec: { taints: Record<string, string>[]; unschedulable: boolean };
  };
}

export class KubeNodePool extends PlainResource<PoolArguments> {
  constructor(scope: Construct, id: string, args: PoolArguments, meta: TerraformMetaArguments) {
    super(scope, id, "ovh_cloud_project_kube_nodepool", args, meta);
  }
}

type KubeconfigAttribute = "host" | "cluster_ca_certificate" | "client_certificate" | "client_key";

export class DataKube extends TerraformDataSource {
  constructor(
    scope: Construct,
    id: string,
    private readonly args: { service_name: string; kube_id: string },
    meta: TerraformMetaArguments,
  ) {
    super(scope, id, { terraformResourceType: "ovh_cloud_project_kube", ...meta });
  }

  /** `host` is a URL; the others are base64 of PEM. */
  kubeconfigAttribute(name: KubeconfigAttribute): string {
    return this.getStringAttribute(`kubeconfig_attributes[0].${name}`);
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { ...this.args };
  }
}
