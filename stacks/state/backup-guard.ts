import type { Construct } from "constructs";
import { expr, literal } from "../../lib/core/expression";
import { PlainResource } from "../../lib/core/plain-resource";
import { backupOf, cutShortFault } from "./cut-short";
import type { StateLocation } from "./location";

/**
 * Terraform takes an empty file for a first deploy, and the deploy after that overwrites the backup.
 * This marker stops such a plan. It is there with every backend, so that a moved state plans no change.
 */
export function guardBackup(stack: Construct, { type, place }: StateLocation): void {
  // Reading the state drops Terraform's lock on it, so it is read only where the marker is missing from it.
  const inDoubt = expr`!terraform.applying && self.input == plantimestamp() && fileexists(${backupOf(place)})`;
  const check = {
    condition: expr`try(file(${inDoubt} ? ${place} : ""), "unread") != ""`.toString(),
    errorMessage: literal(cutShortFault(place)),
  };
  const input = expr`plantimestamp()`;
  const lifecycle = {
    ignoreChanges: ["input"],
    postcondition: type === "local" ? [check] : undefined,
  };
  new PlainResource(stack, "keyturn_state", "terraform_data", { input }, { lifecycle });
}
