import { kindOf } from "../kinds";
import type { Thing } from "../kinds/kind";
import { foreignChanges } from "../operations/own-changes";
import type { PlannedChange } from "../terraform/plan-text";
import type { Found, Views } from "../views";
import type { Effect } from "./effect";
import { holderEffects } from "./holder";
import type { Token } from "./holder";
import { driftEffect, GRANTING, plainEffect } from "./plain";
import { rightsEffects } from "./rights";
import { subjectsOf } from "./subject";
import type { Subject } from "./subject";
import { about, added, inOrder, removed, versionEffects } from "./words";

/** It keeps track of who there is, and at which version. */
const BOOKKEEPING = /\.access_(Ledger_Versions|Claims_Folder)_|^output\.vault_paths$/;
const MAKES_CERTIFICATE = /^(tls_|aws_acm_|terraform_data$)/;

function departureEffects(subject: Subject, { kind, facts }: Found): Effect[] {
  // A user has nothing but the token and its rights. A webhook's workload is told by itself.
  const goes = ({ action, type }: PlannedChange): boolean =>
    action === "delete" && (kind === "token" || MAKES_CERTIFICATE.test(type));
  if (!subject.cover(goes)) return [];
  const grants = ("grants" in facts && facts.grants) || [];
  return [...rightsEffects(subject.name, grants, []), removed(subject.name, kind)];
}

/** What happens to a webhook's certificate, CA and API path, or to an ACM certificate. */
function certificateEffects(subject: Subject): Effect[] {
  const { name, things, changes } = subject;
  if (things.every(({ recorded }) => recorded.length === 0)) {
    const isMade = ({ action, type }: PlannedChange): boolean =>
      action === "create" && !GRANTING.test(type);
    return subject.cover(isMade) ? [added(name)] : [];
  }
  const isOfCa = ({ resource }: PlannedChange): boolean => resource.includes("_Authority_");
  /** Covers what a new one takes: the issuers that match, and the updates that carry it. */
  const remake = ({ resources }: Thing, matches: (change: PlannedChange) => boolean): void => {
    const foreign = new Set(foreignChanges(changes, [{ ...resources, delivery: [] }]));
    subject.cover(
      (each) => !foreign.has(each) && (!resources.issuer.includes(each.resource) || matches(each)),
    );
  };

  return things.flatMap((thing): Effect[] => {
    const { kind, deployed, version, resources } = thing;
    const issued = changes.filter(({ resource }) => resources.issuer.includes(resource));
    if (issued.length === 0) return [];
    const edit = kind === "acm" ? kindOf(thing).hiddenEdit?.(thing) : undefined;
    const edits: Effect[] = edit ? [{ type: "change", name, text: edit }] : [];
    const rotation = versionEffects(name, kind, deployed ?? version, version);
    if (rotation.length > 0) {
      remake(thing, (change) => kind === "ca" || !isOfCa(change));
      return [...rotation, ...edits];
    }
    // A new CA signs a new certificate, which is no renewal.
    const raised = things.some((each) => each.kind === "ca" && each.deployed !== each.version);
    const type = { certificate: "tls_locally_signed_cert", ca: "tls_self_signed_cert" }[
      kind as string
    ];
    const renews = issued.some((each) => each.type === type && /create|replace/.test(each.action));
    if (raised || !renews) return edits;
    remake(thing, (change) => change.type === type || change.type === "tls_cert_request");
    return [about("renew", name, `'s ${kindOf(thing).title ?? kind} renews`)];
  });
}

function knownEffects(subject: Subject): Effect[] {
  const [[thing], [departed]] = [subject.things, subject.departed];
  if (!thing) return departed ? departureEffects(subject, departed) : [];
  return thing.kind === "token"
    ? holderEffects(subject, thing as Token)
    : certificateEffects(subject);
}

/** Words a stack's changes. Whatever no effect stands for gets a plain line, so none is left out. */
export function effectsOf(views: Views, changes: PlannedChange[]): Effect[] {
  if (changes.length === 0) return [];
  const subjects = subjectsOf(views, changes);
  const known = subjects.flatMap(knownEffects);
  const keepsBooks = known.some(({ type }) => ["add", "remove", "rotate"].includes(type));

  const rest = subjects.flatMap((subject) => {
    const name = subject.name || undefined;
    const untold = new Set(subject.untold);
    return subject.changes.flatMap((change) => {
      const { drift, type, resource, action } = change;
      // A user's drifted grant is told already, with the rights that it restores.
      const restored = !untold.has(change) && GRANTING.test(type) && subject.things[0]?.recorded[0];
      if (drift && restored) return [];
      // Undoing the drift may not be all that happens to a role.
      const gains = GRANTING.test(type) && untold.has(change);
      if (drift) return [driftEffect(change, name), ...(gains ? [plainEffect(change, name)] : [])];
      const follows = keepsBooks && /create|update/.test(action) && BOOKKEEPING.test(resource);
      return untold.has(change) && !follows ? plainEffect(change, name) : [];
    });
  });
  return inOrder([...known, ...rest]);
}
