import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { literals } from "../lib/core/expression";
import type { AwsIdentity } from "./config/aws-identity";
import type { KeyturnStack } from "./keyturn-stack";

export interface AwsAccess extends AwsIdentity {
  readonly region?: string;
}

export function addAwsProvider(
  stack: KeyturnStack,
  access: AwsAccess,
  alias?: string,
): AwsProvider {
  const { region, profile, roleArn, accountId } = access;
  const config = literals({
    alias,
    region,
    profile,
    assumeRole: roleArn === undefined ? undefined : [{ roleArn, sessionName: "keyturn" }],
    allowedAccountIds: accountId === undefined ? undefined : [accountId],
  });
  return stack.use(new AwsProvider(stack, alias ?? "aws", config));
}
