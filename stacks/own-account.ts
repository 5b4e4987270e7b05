import { TerraformDataSource } from "cdktf";
import type { Construct } from "constructs";
import { VERSION_ANNOTATION } from "../lib/access/account";
import { generationsOf, holdersOf } from "../lib/access/layout";
import type { AccessSettings } from "../lib/access/schema";
import { expr, literal, literals } from "../lib/core/expression";
import { subjectOf } from "../lib/kubernetes/token-claims";
import type { KubeconfigRef } from "./config/kubeconfig";

/**
 * Stops a plan that would revoke the token that Terraform signs in with. It would lose its access
 * halfway, with the account deleted and no new token delivered.
 */
export function guardOwnAccount(
  stack: Construct,
  namespace: string,
  access: AccessSettings,
  { subject, typedPath }: KubeconfigRef,
): void {
  const prefix = subjectOf(namespace, "");
  if (!subject?.startsWith(prefix)) return;
  const name = subject.slice(prefix.length);
  const kept = holdersOf(access)
    .flatMap(generationsOf)
    .filter(({ accountName }) => accountName === name)
    .map(({ version }) => String(version));
  // An account with no version is not keyturn's, or is about to be adopted.
  const deployed = expr`try(self.object.metadata.annotations[${VERSION_ANNOTATION}], "")`;
  const postcondition = {
    condition: expr`contains(${["", ...kept]}, ${deployed})`.toString(),
    errorMessage: literal(
      `${typedPath} signs in as ${name}, whose token this would revoke. Give it other credentials first.`,
    ),
  };
  // The provider's data source for accounts fails on one that has a generateName.
  const account = new TerraformDataSource(stack, "own_account", {
    terraformResourceType: "kubernetes_resource",
    lifecycle: { postcondition: [postcondition] },
  });
  const args = {
    api_version: "v1",
    kind: "ServiceAccount",
    metadata: literals({ name, namespace }),
  };
  for (const [key, value] of Object.entries(args)) account.addOverride(key, value);
}
