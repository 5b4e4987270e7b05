import { TerraformDataSource, TerraformStack } from "cdktf";
import type { ITerraformDependable, TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";
import { expr } from "../core/expression";
import { referenceTo } from "../rotation/declare";
import { Pin } from "./pin";

/** Its uid is made with the cluster, and it cannot be deleted. */
export const IDENTIFYING_NAMESPACE = "kube-system";

/**
 * Pins the cluster that a provider leads to, once for each stack. Returns what a construct's first
 * resources must wait for: behind a `dependsOn`, the check may be put off until the apply.
 */
export function pinCluster(
  scope: Construct,
  { provider, dependsOn = [] }: Pick<TerraformMetaArguments, "provider" | "dependsOn">,
): ITerraformDependable[] {
  const stack = TerraformStack.of(scope);
  const id = ["keyturn_cluster", provider?.alias].filter(Boolean).join("_");
  const add = (): Pin => {
    const terraformResourceType = "kubernetes_namespace_v1";
    const meta = { terraformResourceType, provider, dependsOn };
    const namespace = new TerraformDataSource(stack, `${id}_identity`, meta);
    namespace.addOverride("metadata", { name: IDENTIFYING_NAMESPACE });
    const uid = expr`${namespace}.metadata[0].uid`;
    return new Pin(stack, id, { pin: "cluster", id: uid, provider: referenceTo(provider) });
  };
  const pin = (stack.node.tryFindChild(id) as Pin | undefined) ?? add();
  return dependsOn.length > 0 ? [...dependsOn, pin] : [];
}
