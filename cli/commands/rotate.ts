import { prepareRotation } from "../../engine";
import type { KindName, RotateRequest, RotationReport } from "../../engine";
import { describeChanges } from "../../engine/terraform/plan-text";
import { ambientPlace, pathOf, shownPath } from "../../stacks/config/project";
import { conduct, STOP } from "../conduct";
import type { OutputOptions } from "../conduct";
import { note, printJson } from "../terminal";

export type RotateOptions = OutputOptions &
  Pick<RotateRequest, "all" | "revoke" | "apply" | "resume">;

function whereThingsStand({
  fileWritten,
  applied,
  revoked,
  oldTokensRefused,
}: RotationReport): string {
  const file = shownPath(pathOf(ambientPlace()));
  if (!fileWritten) return `Nothing was changed, in ${file} or anywhere else.`;
  const remember = `Commit ${file}: a deploy from an older checkout would rotate again.`;
  if (applied) {
    const proof = oldTokensRefused ? `Old tokens seen refused: ${oldTokensRefused}. ` : "";
    const tokens = oldTokensRefused === undefined ? "" : `${proof}The new ones in Vault sign in. `;
    return `Applied. ${tokens}${remember}`;
  }
  return revoked
    ? `The old tokens are revoked. Delivery of the new ones is pending. ${remember}`
    : `${file} has the new versions, which are not fully deployed yet. ${remember}`;
}

function present([report]: RotationReport[]): string | undefined {
  const { error, changes, summary, obstacle } = report ?? {};
  if (error) return STOP;
  if (!changes) return undefined;
  note(`${summary}\n${describeChanges(changes) || "  no change is left"}`);
  if (changes.length === 0) return undefined;
  return obstacle ? "Revoke now, and deliver later?" : "Apply this?";
}

export async function rotate(
  stack: string,
  names: string[],
  kinds: KindName[],
  options: RotateOptions,
): Promise<void> {
  const request = { ...options, stacks: [stack], names, kinds };
  for (const report of await conduct(
    (context) => prepareRotation(context, request),
    options,
    present,
  )) {
    const { changes, summary, obstacle, first, ...outcome } = report;
    if (options.json) return printJson({ ok: !report.error, ...outcome });
    if (report.error) note(report.error);
    else if (!changes) console.log(summary);
    console.log(whereThingsStand(report));
    if (report.behindOn)
      console.log(`The file is behind on ${report.behindOn.join(", ")}: pull first.`);
    if (report.next) console.log(`To finish: ${report.next}`);
  }
}
