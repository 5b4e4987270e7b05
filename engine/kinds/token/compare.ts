import { CLAIMED_KEY } from "../../../lib/access/claims";
import type { TokenFacts } from "../../../lib/access/facts";
import { overlapOf } from "../../../lib/access/layout";
import { LEDGER_NAME } from "../../../lib/access/ledger";
import { durationSeconds } from "../../../lib/core/duration";
import { claimsOf, subjectOf } from "../../../lib/kubernetes/token-claims";
import type { VaultEntry } from "../../clients/vault";
import type { Advice } from "../../target";
import { PULL, versionFindings } from "../kind";
import type { Finding, Sighting, Thing } from "../kind";
import { idleRules } from "./idle-rules";
import type { RealToken } from "./observe";
import type { Held } from "./recorded";
import { compareRights } from "./rights";

/** Call it only for a token that the API server has accepted, since it believes what that says. */
function lifeFinding(
  entry: VaultEntry,
  { expiresAfter }: TokenFacts,
  { deploy, rotate }: Advice,
): Finding | undefined {
  const { iat = 0, exp } = claimsOf(entry.token);
  if (!expiresAfter || !exp) return undefined;
  if (Math.abs(Date.parse(entry.expires_at ?? "") / 1000 - exp) > 5) {
    return { problem: "has an expires_at that is not its token's", remedy: rotate };
  }
  if (exp - iat >= durationSeconds(expiresAfter)) return undefined;
  return {
    problem: `was granted ${Math.floor((exp - iat) / 60)}m of the ${expiresAfter} asked for`,
    remedy: `${deploy}; if that grants no more, lower expiresAfter to what the cluster does`,
  };
}

/** The first reason why a holder who reads the entry would not get the wanted account. */
function deliveryFinding(
  { facts, version, recorded }: Thing<"token">,
  { entry, account, lostSecret, use, edited }: RealToken,
  { deploy, rotate }: Advice,
): Finding | undefined {
  const { vaultPath, expiresAfter } = facts;
  const delivered = recorded.some(({ location }) => location === vaultPath);
  // A deploy cannot see an expiring entry's contents, and so does not mend them.
  const remedy = expiresAfter ? rotate : deploy;
  if (!entry)
    return {
      problem: `has no entry at ${vaultPath}`,
      remedy: account && delivered ? remedy : deploy,
    };
  const { sub, uid, exp } = claimsOf(entry.token);
  if (!sub && !delivered && !Object.hasOwn(entry, CLAIMED_KEY)) {
    return {
      problem: `has someone else's secret at ${vaultPath}`,
      remedy: "rename the user, or move that",
    };
  }
  if (edited || !sub || (exp && Number.isNaN(Date.parse(entry.expires_at ?? "")))) {
    return { problem: `has an entry at ${vaultPath} that was edited`, remedy };
  }
  const [actual, expected] = [use?.subject ?? sub, subjectOf(facts.namespace, facts.account)];
  if (actual !== expected) {
    const [found, wanted] = [actual, expected].map(overlapOf);
    const stale = found !== undefined && found.owner === wanted?.owner && found.version > version;
    return {
      problem: `signs in as ${actual}, not ${expected}`,
      remedy: stale ? PULL : remedy,
      stale,
    };
  }
  if (uid !== account?.uid || lostSecret)
    return { problem: "has a token that the cluster refuses", remedy: deploy };
  if (use && !use.subject)
    return {
      problem: "has a token that the cluster refuses",
      remedy: exp && exp * 1000 < Date.now() ? deploy : rotate,
    };
  if (!exp === !expiresAfter) return undefined;
  return { problem: `has a token that ${exp ? "expires" : "never expires"}`, remedy: deploy };
}

function ruleFindings(
  { grants }: TokenFacts,
  { discovery }: RealToken,
  { deploy }: Advice,
): Finding[] {
  return grants
    .flatMap(({ rules, clusterWide }) =>
      rules && discovery ? idleRules(rules, !clusterWide, discovery) : [],
    )
    .map(({ fault, instead }) => ({
      problem: `has a rule that grants nothing${instead ? "" : " yet"}, as ${fault}`,
      remedy: instead ? `write ${instead}, and ${deploy}` : "install its CRD",
      notice: !instead,
    }));
}

export function compareToken(
  thing: Thing<"token", Held>,
  real: RealToken,
  advice: Advice,
): Sighting[] {
  const { facts, version } = thing;
  const { entry, account, use } = real;
  const delivery = deliveryFinding(thing, real, advice);
  const findings = [
    delivery ?? (use && entry && lifeFinding(entry, facts, advice)) ?? [],
    versionFindings("version", [account?.version, "cluster"], version, advice),
    compareRights(thing, real.rbac, advice),
    ruleFindings(facts, real, advice),
    real.lostLedger
      ? {
          problem: `could go back a version, as the ConfigMap ${LEDGER_NAME} is gone`,
          remedy: advice.clear ?? advice.deploy,
        }
      : [],
  ].flat();
  const { sub, exp } = claimsOf(entry?.token);
  const life = exp ? { expiresAt: entry?.expires_at } : { neverExpires: sub ? true : undefined };
  return [{ ...life, location: facts.vaultPath, exists: account !== undefined, findings }];
}
