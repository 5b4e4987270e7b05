import type { RotateRequest, RotationReport } from "../engine";
import { someOf } from "../engine/clients/metadata";
import { describeChanges } from "../engine/terraform/plan-text";
import { keyturnCommand } from "../stacks/command-lines";
import { ambientPlace, pathOf, shownPath } from "../stacks/config/project";

/** The words of `keyturn rotate`, for one stack and for a fleet. */

type Line = string | false | undefined;

const joined = (lines: Line[]): string => lines.filter(Boolean).join("\n");
const indented = (text: string): string => text.replace(/^/gm, "  ");
const fileName = (): string => shownPath(pathOf(ambientPlace()));
const remember = (): string => `Commit ${fileName()}: a deploy from an older checkout is refused.`;
const nothingChanged = (): string => `Nothing was changed, in ${fileName()} or anywhere else.`;

/** What is about to happen to one stack. */
export function proposalOf({ changes, summary, reach = [] }: RotationReport): string {
  return joined([
    reach.length > 0 && `Every token could be reached: ${someOf(reach, 1)}.`,
    changes && joined([summary, describeChanges(changes) || "  no change is left"]),
  ]);
}

export function fleetProposal(reports: RotationReport[]): string {
  const blockOf = (report: RotationReport): Line => {
    const { error, pending, unreachable, skipped } = report;
    if (error) return `is left out: ${error}`;
    if (pending) return "has not answered yet. It is revoked when it does, and holds up no other.";
    if (!unreachable) return !skipped && proposalOf(report);
    return joined([
      `cannot be reached, so only the file is written: ${unreachable}`,
      proposalOf(report),
      report.summary,
    ]);
  };
  return joined(
    reports.map((report) => {
      const block = blockOf(report);
      return block && `${report.stack}\n${indented(block)}`;
    }),
  );
}

function proofOf({ refused, strays = [], rotated }: RotationReport): Line[] {
  const versions = (refused ?? []).map(({ name, version }) =>
    version ? `${name}'s version ${version}` : name,
  );
  return [
    versions.length > 0 && `Old tokens seen refused: ${versions.length} (${someOf(versions)}).`,
    strays.length > 0 && `Also deleted: ${someOf(strays)}.`,
    refused && rotated.length > 0 && "The new ones in Vault sign in.",
  ];
}

/** Where a stack stands, in one line. */
function standingOf(report: RotationReport, { revoke }: RotateRequest): string {
  const { fileWritten, applied, revoked, deleted, unchanged, skipped, error } = report;
  const idle =
    unchanged &&
    `${someOf(unchanged)}: the file's version was deployed already. If someone else raised it to the same number, rotate again with --apply.`;
  const alive = revoke ? " The old credentials are NOT revoked." : "";
  if (skipped) return `Passed over: ${skipped}.`;
  if (!fileWritten) return `Not changed.${alive}`;
  if (applied)
    return ["Applied.", ...proofOf(report), idle && `Not rotated: ${idle}`]
      .filter(Boolean)
      .join(" ");
  if (idle && !error) return `Nothing was rotated. ${idle}`;
  if (revoked) return "The old tokens are revoked. Delivery of the new ones is pending.";
  if (!deleted && report.rotated.length === 0) return `Not changed.${alive}`;
  if (deleted) return `Old accounts deleted: ${deleted}. Their tokens were NOT seen refused.`;
  return `${fileName()} has the new versions, which are not fully deployed yet.${alive}`;
}

function warningsOf({ exposed = [], behindOn }: RotationReport): Line[] {
  return [
    exposed.length > 0 &&
      `The thief may also hold a token of ${someOf(exposed)}, which could read the new ones. Delete and recreate that, and revoke again.`,
    behindOn && `The file is behind on ${behindOn.join(", ")}: pull first.`,
  ];
}

function elsewhere(alsoOn: string[] | undefined, { names = [] }: RotateRequest): Line {
  const everywhere = keyturnCommand(ambientPlace(), "rotate", "*", ...names, "--revoke", "--apply");
  return alsoOn && `Not revoked on ${alsoOn.join(", ")}. To revoke everywhere: ${everywhere}`;
}

export function outcomeOf(report: RotationReport, request: RotateRequest): string {
  const { error, changes, summary, fileWritten, skipped, next } = report;
  const standing = fileWritten || skipped ? standingOf(report, request) : nothingChanged();
  const isRaised = fileWritten && report.rotated.length > 0;
  return joined([
    !error && !changes && summary,
    isRaised ? `${standing} ${remember()}` : standing,
    ...warningsOf(report),
    elsewhere(report.alsoOn, request),
    next && `To finish: ${next}`,
  ]);
}

/** A line for each stack, with the unfinished ones last, where they are seen. */
export function fleetOutcome(reports: RotationReport[], request: RotateRequest): string {
  const failed = reports.filter(({ error }) => error);
  const blocks = [...reports.filter(({ error }) => !error), ...failed].map((report) => {
    const { stack, error, changes, summary, next } = report;
    const details = joined([
      error ?? (!changes && summary),
      ...warningsOf(report),
      next && `To finish: ${next}`,
    ]);
    return joined([`${stack}: ${standingOf(report, request)}`, details && indented(details)]);
  });
  const isWritten = reports.some(({ fileWritten, rotated }) => fileWritten && rotated.length > 0);
  return joined([
    ...blocks,
    isWritten && remember(),
    reports.every(({ fileWritten }) => !fileWritten) && nothingChanged(),
    elsewhere(reports[0]?.alsoOn, request),
    failed.length > 0 && `Not finished: ${failed.map(({ stack }) => stack).join(", ")}.`,
  ]);
}
