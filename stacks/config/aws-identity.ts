import type { z } from "zod";
import { matching, text } from "../../lib/core/rules";
import type { Report } from "../../lib/core/validation";

const ROLE_ARN = /^arn:aws[a-z-]*:iam::(\d{12}):role\/\S+$/;

/** Who to be in AWS. With none of the keys, it is whoever the environment says. */
export const awsIdentityKeys = {
  roleArn: text(matching(ROLE_ARN, "is not a role; write it like arn:aws:iam::123456789012:role/a"))
    .optional()
    .describe("An IAM role to assume"),
  profile: text().optional().describe("A profile of the AWS configuration"),
  accountId: text(matching(/^\d{12}$/, "is not an account's id; give all 12 digits"))
    .optional()
    .describe("Credentials for any other account fail before any change"),
};

export type AwsIdentity = z.output<z.ZodObject<typeof awsIdentityKeys>>;

export function identityOf({ roleArn, profile, accountId }: AwsIdentity): AwsIdentity {
  return { roleArn, profile, accountId };
}

export function isAmbient(identity: AwsIdentity): boolean {
  return Object.values(identityOf(identity)).every((value) => value === undefined);
}

export function checkAwsIdentity({ roleArn, accountId }: AwsIdentity, report: Report): void {
  const roleAccount = ROLE_ARN.exec(roleArn ?? "")?.[1];
  if (roleAccount && accountId && roleAccount !== accountId) {
    report(["accountId"], `"${accountId}" is not roleArn's account, ${roleAccount}; correct one`);
  }
}
