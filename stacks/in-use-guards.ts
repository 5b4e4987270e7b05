import type { TerraformResource, TerraformStack } from "cdktf";
import { expr, literals } from "../lib/core/expression";
import { unique } from "../lib/core/names";
import { PlainResource } from "../lib/core/plain-resource";
import { TopLevelBlock } from "../lib/core/top-level-block";
import { givenFlags, programPath } from "./auth-plugin";
import { CERTIFICATES } from "./catalog";
import type { AwsIdentity } from "./config/aws-identity";
import type { Project } from "./config/project";
import { readRecord } from "./record/file";

/**
 * Terraform destroys a validation record before its certificate, and only then learns that ACM keeps
 * one that is in use. A guard is destroyed before both, and fails if the certificate has users.
 */

const TYPE = "terraform_data";
/** An address has no room for a dot, and a name has no capitals. */
const idOf = (name: string): string => `in_use_guard_${name.replaceAll(".", "Dot")}`;

/** Every certificate that the file has or has ever had. */
export function guardedCertificatesOf(project: Project): string[] {
  const former = readRecord(project)[CERTIFICATES]?.guarded ?? [];
  return unique([...former, ...Object.keys(project.settings.certificates ?? {})]).sort();
}

/** With an interpreter, no shell is involved: the command is one more argument. */
function provisioner(): object {
  const program = [process.execPath, programPath("keyturn"), "check-unused"];
  const interpreter = expr`concat(${program}, self.input)`;
  const command = "${self.triggers_replace}";
  return [{ "local-exec": { when: "destroy", quiet: true, interpreter, command } }];
}

/** It needs a `for_each` of ARNs. Nothing may depend on it: `create_before_destroy` would spread, and skip the check. */
export function addGuard(
  stack: TerraformStack,
  name: string,
  { roleArn, profile }: AwsIdentity,
): TerraformResource {
  const guard = new PlainResource(stack, idOf(name), TYPE, {
    triggers_replace: "${each.value}",
    input: literals(givenFlags({ "role-arn": roleArn, profile })),
  });
  guard.addOverride("provisioner", provisioner());
  guard.overrideLogicalId(idOf(name));
  return guard;
}

/** A provisioner vanishes with its block, so a certificate that has left the file needs it said again. */
export function addFormerGuards(stack: TerraformStack, project: Project): void {
  const removed = guardedCertificatesOf(project)
    .filter((name) => !Object.hasOwn(project.settings.certificates ?? {}, name))
    .map((name) => ({
      from: `${TYPE}.${idOf(name)}`,
      lifecycle: { destroy: true },
      provisioner: provisioner(),
    }));
  if (removed.length > 0) new TopLevelBlock(stack, "former_guards", () => ({ removed }));
}
