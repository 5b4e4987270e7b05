import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";

const byStack = new WeakMap<TerraformStack, Set<string>>();

/**
 * The namespaces that no webhook of a stack is called for. Those of the cluster itself, of each
 * webhook and of the access accounts must stay writable while a webhook is down.
 */
export function exemptNamespaces(scope: Construct): Set<string> {
  const stack = TerraformStack.of(scope);
  const namespaces = byStack.get(stack) ?? new Set(["kube-system", "kube-node-lease"]);
  byStack.set(stack, namespaces);
  return namespaces;
}
