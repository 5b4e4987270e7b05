import { overlapOf } from "../../../lib/access/layout";
import { mayReachTokens } from "../../../lib/access/token-reach";
import { subjectOf } from "../../../lib/kubernetes/token-claims";
import type { VaultEntry } from "../../clients/vault";
import type { Kind } from "../kind";
import { compareToken } from "./compare";
import { observeToken } from "./observe";
import type { RealToken } from "./observe";
import { groupsOf, Rbac } from "./rbac";
import { powerOf, powersOf, reachOf } from "./reach";
import { entryOf, recordedFloors, recordedTokens } from "./recorded";
import type { Held } from "./recorded";
import { watchTokens } from "./watch";

/** A ServiceAccount's token, delivered to Vault. */
export const token: Kind<"token", Held, RealToken> = {
  revokes: true,
  recorded: (state) => recordedTokens(state),
  floors: (state) => recordedFloors(state),
  observe: (...args) => observeToken(...args),
  compare: (...args) => compareToken(...args),

  step: ({ facts: { overlap, expiresAfter, account }, recorded }, revoke) => ({
    by: overlap && revoke ? 2 : 1,
    leaves: overlap ? "still works" : undefined,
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
    async exposure({ facts, recorded, strays }, systems) {
      // Former grants count too: the thief had them, even if a binding has gone since.
      const grants = [facts, ...recorded.map((each) => each.facts)].flatMap(
        (each) => each?.grants ?? [],
      );
      if (!systems) {
        return grants.some(mayReachTokens)
          ? { way: "has a role that may reach them", through: [] }
          : undefined;
      }
      const rbac = await Rbac.read(systems, facts?.clusterProvider);
      const accounts = [
        ...recorded.flatMap(({ held }) => held.accounts),
        ...strays.flatMap(({ account }) => account ?? []),
        ...(facts ? [{ namespace: facts.namespace, name: facts.account }] : []),
      ];
      const home = accounts[0]?.namespace ?? "";
      const subjects = accounts.map(({ name }) => subjectOf(home, name));
      const bound = rbac.bindingsOf([...subjects, ...groupsOf(home)]).map(powerOf);
      return reachOf([...bound, ...grants.flatMap((each) => powersOf(each, rbac))], home, rbac);
    },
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
    let knowsAll = true;
    // An expiring token is in no state, and any one token may have been revoked.
    for (const { held, location = "" } of recorded) {
      const read = async (): Promise<VaultEntry | undefined> => systems.vault().read(location);
      const entry = entryOf(held) ?? (await read().catch(() => undefined));
      const holder = entry?.server ? systems.cluster().asHolder(entry) : undefined;
      const accepted = await holder?.isAccepted().catch(() => null);
      if (accepted) return { sign: `${entry?.server} still accepts a token` };
      // The server does not answer, so it would not for the next token either.
      if (accepted === null) return {};
      knowsAll &&= accepted === false;
    }
    return { allDead: knowsAll && recorded.length > 0 };
  },

  // By Vault's own API, which needs no cluster, and also reaches an entry that was soft-deleted.
  async purge(path, systems) {
    await systems.vault().purge(path);
    if (await systems.vault().read(path)) throw new Error(`${path} is still there`);
  },
};
