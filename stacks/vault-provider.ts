import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { literals } from "../lib/core/expression";
import type { KeyturnStack } from "./keyturn-stack";

export function addVaultProvider(stack: KeyturnStack): void {
  const { address, namespace } = stack.project.settings.vault;
  stack.use(new VaultProvider(stack, "vault", literals({ address, namespace })));
}
