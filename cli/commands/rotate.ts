import { prepareRotation } from "../../engine";
import type { KindName, RotateRequest, RotationReport } from "../../engine";
import { isPattern } from "../../stacks/catalog";
import { conduct, STOP } from "../conduct";
import type { OutputOptions } from "../conduct";
import { fleetOutcome, fleetProposal, outcomeOf, proposalOf } from "../rotation-view";
import { note, printable, printJson } from "../terminal";

export type RotateOptions = OutputOptions &
  Pick<RotateRequest, "all" | "revoke" | "apply" | "resume">;

function jsonOf({ changes, summary, first, unreachable, ...outcome }: RotationReport): object {
  return { ok: !outcome.error, ...outcome };
}

export async function rotate(
  stack: string,
  names: string[],
  kinds: KindName[],
  options: RotateOptions,
): Promise<void> {
  const request = { ...options, stacks: [stack], names, kinds };
  const present = (reports: RotationReport[]): string | undefined => {
    if (reports.every(({ error }) => error)) return STOP;
    const proposal = isPattern(stack) ? fleetProposal(reports) : reports.map(proposalOf).join("");
    if (proposal) note(proposal);
    const hasWork = reports.some(
      ({ changes, pending, unreachable }) => !!changes?.length || pending || unreachable,
    );
    return hasWork ? "Apply this?" : undefined;
  };
  const reports = await conduct((context) => prepareRotation(context, request), options, present);
  if (isPattern(stack)) {
    const ok = reports.every(({ error }) => !error);
    if (options.json) return printJson({ ok, stacks: reports.map(jsonOf) });
    return console.log(printable(fleetOutcome(reports, request)));
  }
  for (const report of reports) {
    if (options.json) return printJson(jsonOf(report));
    if (report.error) note(report.error);
    console.log(printable(outcomeOf(report, request)));
  }
}
