import { NetworkPolicyV1 } from "@cdktf/provider-kubernetes/lib/network-policy-v1";
import type { NetworkPolicyV1SpecIngressFrom } from "@cdktf/provider-kubernetes/lib/network-policy-v1";
import { PodDisruptionBudgetV1 } from "@cdktf/provider-kubernetes/lib/pod-disruption-budget-v1";
import { ServiceV1 } from "@cdktf/provider-kubernetes/lib/service-v1";
import type { TerraformMetaArguments, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { literals } from "../core/expression";
import { MANAGED_BY, NAMESPACE_LABEL } from "../kubernetes/names";
import { Deployment } from "./deployment";
import type { DeploymentSpec } from "./deployment";
import type { TrafficSource } from "./props";

export interface WorkloadSpec extends DeploymentSpec {
  readonly allowFrom?: TrafficSource[];
}

function peer({ cidr, namespace = "", podLabels }: TrafficSource): NetworkPolicyV1SpecIngressFrom {
  if (cidr) return { ipBlock: { cidr } };
  return {
    namespaceSelector: { matchLabels: { [NAMESPACE_LABEL]: namespace } },
    podSelector: podLabels && { matchLabels: podLabels },
  };
}

/** Pods that serve HTTPS behind a Service of the same name. */
export class Workload extends Construct {
  readonly deployment: Deployment;
  /** Everything that a call of the Service needs. */
  readonly resources: TerraformResource[];

  constructor(scope: Construct, id: string, spec: WorkloadSpec, meta: TerraformMetaArguments) {
    super(scope, id);
    const { name, namespace, labels } = spec;
    const common = { ...meta, metadata: { name, namespace, labels: { ...labels, ...MANAGED_BY } } };
    const port = `${spec.container.port}`;

    this.deployment = new Deployment(this, "Deployment", spec, meta);
    const service = new ServiceV1(this, "Service", {
      ...common,
      spec: { selector: labels, port: [{ port: 443, targetPort: port }] },
      // GKE adds one to every Service.
      lifecycle: { ignoreChanges: ["metadata[0].annotations"] },
    });
    // The pod's port, not the Service's: policies apply after the Service has been resolved.
    const policy = new NetworkPolicyV1(this, "NetworkPolicy", {
      ...common,
      spec: {
        podSelector: { matchLabels: labels },
        policyTypes: ["Ingress"],
        ingress: [
          { ports: [{ port, protocol: "TCP" }], from: literals(spec.allowFrom?.map(peer)) },
        ],
      },
    });
    this.resources = [this.deployment, service, policy];
    if (spec.singleton) return;
    new PodDisruptionBudgetV1(this, "Budget", {
      ...common,
      spec: { maxUnavailable: "1", selector: { matchLabels: labels } },
    });
  }
}
