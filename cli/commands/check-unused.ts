import { Aws } from "../../engine/clients/aws";
import type { AwsIdentity } from "../../stacks/config/aws-identity";

/** Terraform runs this before it deletes a certificate or its records. */
export async function checkUnused(arn: string, identity: AwsIdentity): Promise<void> {
  const users = await new Aws(process.env).usersOfCertificate(identity, arn);
  if (users.length === 0) return;
  throw new Error(
    `${arn} is in use by ${users.join(", ")}, so it stays, with its DNS records. Put its entry back as it was, add any new certificate under a new name, and move those users to it. Then remove this one.`,
  );
}
