import { setTimeout as sleep } from "node:timers/promises";
import { subjectOf } from "../../lib/kubernetes/token-claims";
import { InputError } from "../../stacks/config/errors";
import { accountsIn } from "../deployed";
import { note } from "../terminal";
import type { Job } from "./job";
import { oldStillWorks } from "./raises";
import { reachesTokens } from "./selection";

/** The API server remembers a success for 10 s, and takes a moment to see that an account is gone. */
const TOKEN_CACHE_SECONDS = 11;

/** The accounts whose tokens must be dead before any new one exists, or their thief would read that too. */
export function accountsToLockOut({ ref, raises, departed, state, options }: Job): string[] {
  if (!options.revoke) return [];
  const reaches = reachesTokens(ref, state);
  const wide = raises.filter(({ item }) => reaches(item));
  const among = [...wide.flatMap(({ addresses }) => addresses), ...departed];
  return accountsIn(state, among).map(({ address }) => address);
}

/** A fixed wait: one refusal says nothing of another API server, or of a token that the thief minted. */
export async function outwaitTokenCache(signal: AbortSignal): Promise<void> {
  note(`Revoked what could read tokens. New ones follow in ${TOKEN_CACHE_SECONDS} s…`);
  await sleep(TOKEN_CACHE_SECONDS * 1000, undefined, { signal });
}

/** Terraform would lose its own access halfway, with the account deleted and no token delivered. */
export function refuseOwnLockout({ ref, raises, departed, state }: Job): void {
  const kubeconfig = ref.kind === "access" ? ref.cluster.kubeconfig : undefined;
  const replaced = raises
    .filter(({ to, deployed }) => to !== deployed)
    .flatMap((raise) => accountsIn(state, raise.addresses).slice(oldStillWorks(raise) ? 1 : 0));
  const own = [...replaced, ...accountsIn(state, departed)].find(
    ({ namespace, name }) => subjectOf(namespace, name) === kubeconfig?.subject,
  );
  if (!own) return;
  throw new InputError(
    `${kubeconfig?.typedPath} signs in as ${own.name}, whose token this would revoke. Give it other credentials first.`,
  );
}
