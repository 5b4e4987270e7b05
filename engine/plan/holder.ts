import { posix } from "node:path";
import { endpointDigest } from "../../lib/access/facts";
import type { Thing } from "../kinds/kind";
import { entryOf } from "../kinds/token/recorded";
import type { Held } from "../kinds/token/recorded";
import type { PlannedChange } from "../terraform/plan-text";
import type { Effect } from "./effect";
import { driftEffect, GRANTING, isDoomed } from "./plain";
import { bindingsOf, rightsBeyond, rightsEffects } from "./rights";
import type { Binding } from "./rights";
import type { Subject } from "./subject";
import { about, added, adopted, entryMoves, tokenDies, versionEffects } from "./words";

export type Token = Thing<"token", Held>;

const SIGNS_IN = /^kubernetes_(service_account|secret)_v1\b/;

/** What each of a holder's bindings and roles gives, by its address. */
function bindingsByAddress({ facts, resources: { grant = [], roles = [] } }: Token) {
  const bindings = bindingsOf(facts.grants);
  const inline = bindings.filter(({ rules }) => rules);
  return new Map<string, Binding | undefined>([
    ...grant.map((address, index) => [address, bindings[index]] as const),
    ...roles.map((address, index) => [address, inline[index]] as const),
  ]);
}

function grantEffects(subject: Subject, token: Token): Effect[] {
  const { name, facts, recorded } = token;
  const before = recorded.flatMap((each) => each.facts.grants ?? []);
  const effects = rightsEffects(name, before, facts.grants);
  const isEdited = effects.length > 0;
  const [had, wanted] = [bindingsOf(before), bindingsByAddress(token)];
  const renamed = recorded.some((each) => each.facts.account !== facts.account);

  for (const change of subject.changes.filter(({ type }) => GRANTING.test(type))) {
    const binding = wanted.get(change.resource);
    const there = had.filter(({ namespace }) => namespace === binding?.namespace);
    const edited = binding
      ? rightsBeyond([binding], there).length + rightsBeyond(there, [binding]).length > 0
      : change.action === "delete" && isEdited;
    // The state has it as the file does, so it is the cluster that differs.
    const vanished = binding && !edited && change.action === "create";
    const drift = change.drift ?? (vanished ? "was deleted" : undefined);
    // A binding names the accounts, which take turns in an overlap.
    const follows = renamed && change.action === "update" && /binding/.test(change.type);
    if (drift) {
      const restores = binding && !edited ? rightsBeyond([binding]) : [];
      effects.push(driftEffect({ ...change, drift }, name, restores));
    }
    if (drift || edited || follows) subject.cover((each) => each === change);
  }
  return effects;
}

function credentialEffects(subject: Subject, token: Token, rotation: Effect[]): Effect[] {
  const { name, facts, recorded, resources } = token;
  const [current] = recorded.flatMap(({ held }) => held.accounts);
  const isDelivery = ({ resource }: PlannedChange): boolean =>
    [token, ...recorded].some((each) => each.resources.delivery?.includes(resource));
  const isIssuer = ({ resource }: PlannedChange): boolean =>
    [token, ...recorded].some((each) => each.resources.issuer.includes(resource));

  // In the manifest, an account's Secret comes right after it.
  const at = resources.issuer.indexOf(current?.address ?? "");
  const currents = [current?.address, at < 0 ? undefined : resources.issuer[at + 1]];
  const signing = subject.changes.filter(({ type }) => SIGNS_IN.test(type));
  const ofCurrent = signing.filter(({ resource }) => currents.includes(resource));
  const dies = ofCurrent.some(isDoomed);
  const isRemade = ({ action }: PlannedChange): boolean => action === "create";
  const reissued = (current ? ofCurrent : signing).some(isRemade);

  const effects = [...rotation];
  // That a rotation ends the old token goes without saying, unless an overlap was asked for.
  if (dies && (rotation.length === 0 || facts.overlap)) effects.push(tokenDies(name));
  else if (reissued && rotation.length === 0)
    effects.push(about("rotate", name, " gets a new token, as the last one is gone"));
  if (effects.length > 0) {
    // An account that is only updated has nothing to do with a new token.
    const isRetouched = ({ type, action }: PlannedChange): boolean =>
      SIGNS_IN.test(type) && action === "update";
    subject.cover((change) => isDelivery(change) || (isIssuer(change) && !isRetouched(change)));
  } else if (subject.cover((change) => SIGNS_IN.test(change.type) && isDoomed(change))) {
    effects.push(about("remove", name, "'s previous token dies"));
  }

  const former = recorded.find(({ location }) => location && location !== facts.vaultPath);
  if (former?.location && subject.cover(isDelivery))
    effects.push(entryMoves(name, posix.dirname(former.location), posix.dirname(facts.vaultPath)));
  const isElsewhere = recorded.some(({ held }) => {
    const entry = entryOf(held);
    return (
      entry && facts.endpoint && facts.endpoint !== endpointDigest(entry.server, entry.ca_data)
    );
  });
  if (isElsewhere && subject.cover(isDelivery))
    effects.push(
      about("gain", name, "'s kubeconfig sends the token to another server, or trusts another CA"),
    );
  // Each write of an expiring entry holds a new token.
  const renews = subject.untold.some(({ type }) => type === "vault_kv_secret_v2");
  if (facts.expiresAfter && renews && subject.cover(isDelivery))
    effects.push(about("renew", name, "'s token renews"));
  return effects;
}

/** What happens to a user who is in the file. */
export function holderEffects(subject: Subject, token: Token): Effect[] {
  const { name, recorded, deployed, version } = token;
  if (recorded.length === 0) {
    if (subject.changes.length === 0) return [];
    subject.cover(({ action }) => action === "create");
    const { grants, adopted: exists } = token.facts;
    return [...rightsEffects(name, [], grants), (exists ? adopted : added)(name)];
  }
  const rotation = subject.changes.some(({ type }) => SIGNS_IN.test(type))
    ? versionEffects(name, "token", deployed || version, version)
    : [];
  return [...grantEffects(subject, token), ...credentialEffects(subject, token, rotation)];
}
