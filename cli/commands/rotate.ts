import { prepareRotation } from "../../engine";
import type { KindName, RotateRequest, RotationReport } from "../../engine";
import { someOf } from "../../engine/clients/metadata";
import { describeChanges } from "../../engine/terraform/plan-text";
import { ambientPlace, pathOf, shownPath } from "../../stacks/config/project";
import { conduct, STOP } from "../conduct";
import type { OutputOptions } from "../conduct";
import { note, printJson } from "../terminal";

export type RotateOptions = OutputOptions &
  Pick<RotateRequest, "all" | "revoke" | "apply" | "resume">;

function proofOf({ refused, strays = [] }: RotationReport): string {
  if (!refused) return "";
  const versions = refused.map(({ name, version }) =>
    version ? `${name}'s version ${version}` : name,
  );
  return [
    refused.length > 0 ? `Old tokens seen refused: ${refused.length} (${someOf(versions)}). ` : "",
    strays.length > 0 ? `Also deleted: ${someOf(strays)}. ` : "",
    "The new ones in Vault sign in. ",
  ].join("");
}

function whereThingsStand(report: RotationReport): string {
  const { fileWritten, applied, revoked, unchanged, error } = report;
  const file = shownPath(pathOf(ambientPlace()));
  if (!fileWritten) return `Nothing was changed, in ${file} or anywhere else.`;
  const remember = `Commit ${file}: a deploy from an older checkout is refused.`;
  const idle =
    unchanged &&
    `${someOf(unchanged)}: the file's version was deployed already. If someone else raised it to the same number, rotate again with --apply.`;
  if (applied)
    return `Applied. ${proofOf(report)}${remember}${idle ? `\nNot rotated: ${idle}` : ""}`;
  if (idle && !error) return `Nothing was rotated. ${idle}`;
  return revoked
    ? `The old tokens are revoked. Delivery of the new ones is pending. ${remember}`
    : `${file} has the new versions, which are not fully deployed yet. ${remember}`;
}

function present([report]: RotationReport[]): string | undefined {
  const { error, changes, summary, obstacle, reach = [] } = report ?? {};
  if (error) return STOP;
  if (reach.length > 0) note(`Every token could be reached: ${someOf(reach, 1)}.`);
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
    if (report.exposed?.length) {
      console.log(
        `The thief may also hold a token of ${someOf(report.exposed)}, which could read the new ones. Delete and recreate that, and revoke again.`,
      );
    }
    if (report.behindOn)
      console.log(`The file is behind on ${report.behindOn.join(", ")}: pull first.`);
    if (report.next) console.log(`To finish: ${report.next}`);
  }
}
