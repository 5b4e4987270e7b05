import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { literals } from "../lib/core/expression";
import { OvhProvider } from "../lib/ovh/bindings";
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

export function addVaultProvider(stack: KeyturnStack): void {
  const { address, namespace } = stack.project.settings.vault;
  stack.use(new VaultProvider(stack, "vault", literals({ address, namespace })));
}

export function addTlsProvider(stack: KeyturnStack): void {
  stack.use(new TlsProvider(stack, "tls"));
}

export function addOvhProvider(stack: KeyturnStack, endpoint?: string): void {
  new OvhProvider(stack, "ovh", literals({ endpoint }));
}
