import { overlapOf } from "../../../lib/access/layout";
import { mayReachTokens } from "../../../lib/access/token-reach";
import type { Kind } from "../kind";
import { compareToken } from "./compare";
import { observeToken } from "./observe";
import type { RealToken } from "./observe";
import { entryOf, recordedTokens } from "./recorded";
import type { Held } from "./recorded";
import { watchTokens } from "./watch";

/** A ServiceAccount's token, delivered to Vault. */
export const token: Kind<"token", Held, RealToken> = {
  revokes: true,
  recorded: (state) => recordedTokens(state),
  observe: (...args) => observeToken(...args),
  compare: (...args) => compareToken(...args),

  step: ({ facts: { overlap, expiresAfter, account }, recorded }, revoke) => ({
    by: overlap && revoke ? 2 : 1,
    leaves: overlap ? "the old token still works" : undefined,
    remakesAll: !expiresAfter && !overlap && recorded[0]?.facts.account === account,
  }),

  hiddenEdit({ name, facts, recorded }) {
    const former = recorded.find(({ location }) => location && location !== facts.vaultPath);
    if (former) return `${name} moves from ${former.location} to ${facts.vaultPath}`;
    const single = facts.overlap && overlapOf(facts.account)?.owner;
    const switches = recorded.some(({ held }) =>
      held.accounts.some((each) => each.name === single),
    );
    return switches ? `${name} switches to overlap, which ends the current token` : undefined;
  },

  revocable: {
    // The API server remembers a success for 10 s, and takes a moment to see that an account is gone.
    cacheSeconds: 11,
    exposesOthers: (thing, { privileged }) =>
      [thing, ...thing.recorded]
        .flatMap(({ facts }) => facts.grants ?? [])
        .some((rights) => mayReachTokens(rights, privileged)),
    rootsOf: ({ held }) => held.accounts.map(({ address }) => address),
    watch: (...args) => watchTokens(...args),
    remedyFor(failure, { facts: { namespace } }) {
      if (failure.includes(`"${namespace}" not found`)) return { deploy: true };
      // Terraform was killed between making an account and recording it.
      const strays = [...failure.matchAll(/serviceaccounts "([\w.-]+)" already exists/g)];
      const names = strays.map(([, name]) => name).join(" ");
      return names ? { first: `kubectl delete serviceaccount -n ${namespace} ${names}` } : {};
    },
  },

  async signOfLife(recorded, systems) {
    const entry = recorded.map(({ held }) => entryOf(held)).find(Boolean);
    const accepted =
      entry &&
      (await systems
        .cluster()
        .asHolder(entry)
        .isAccepted()
        .catch(() => false));
    return accepted ? `${entry.server} still accepts a token` : undefined;
  },

  // By Vault's own API, which needs no cluster, and also reaches an entry that was soft-deleted.
  purge: (path, systems) => systems.vault().purge(path),
};
