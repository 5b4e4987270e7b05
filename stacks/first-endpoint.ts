import type { Construct } from "constructs";
import { expr } from "../lib/core/expression";
import { PlainResource } from "../lib/core/plain-resource";
import type { KubeconfigRef } from "./config/kubeconfig";

const ID = "keyturn_endpoint";
export const FIRST_ENDPOINT = `terraform_data.${ID}`;

/**
 * Keeps where a kubeconfig led at the first deploy. Once that file is lost or swapped, nothing else
 * could tell whether the cluster still exists.
 */
export function keepEndpoint(
  stack: Construct,
  { server, caData, tlsServerName }: KubeconfigRef,
): void {
  const input = expr`${{ server, caData, tlsServerName }}`;
  new PlainResource(
    stack,
    ID,
    "terraform_data",
    { input },
    { lifecycle: { ignoreChanges: ["input"] } },
  );
}
