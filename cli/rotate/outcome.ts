import { keyturnCommand } from "../../stacks/command-lines";
import type { VersionChange } from "../../stacks/edit/edits";
import { oldStillWorks } from "./raises";
import type { Raise } from "./raises";
import type { RotateOptions } from "./selection";

/** How far a rotation got. */
export interface Outcome {
  readonly stack: string;
  raises: Raise[];
  fileWritten: boolean;
  applied: boolean;
  /** The command for the pending changes that stood in the way, if any did. */
  deployFirst?: string;
  /** What is deployed at a higher version than the file has, where that stood in the way. */
  behindOn?: string[];
  /** The command for an account that stood in the way, if one did. */
  deleteFirst?: string;
  /** The old tokens are dead, even where Vault could not say what they were. */
  revoked?: boolean;
  /** How many old tokens were seen to be refused. */
  oldTokensRefused?: number;
}

export function versionChanges(raises: Raise[]): VersionChange[] {
  const moved = raises.filter(({ item, to }) => to !== item.version);
  return moved.map(({ item, to }) => ({ path: item.path, to }));
}

export function describeRaises(raises: Raise[]): string {
  const lines = raises.map((raise) => {
    const { item, from, to } = raise;
    const what = item.kind === "ca" ? "the old CA is still trusted" : "the old token still works";
    const caveat = oldStillWorks(raise)
      ? ` (${what} until the next raise; after a leak, use --revoke)`
      : "";
    return `${item.name}: ${item.path.at(-1)} ${from} → ${to}${caveat}`;
  });
  return lines.join("\n");
}

/** The one command that takes the job from here to its end. */
export function nextCommand(
  outcome: Outcome,
  names: string[],
  options: RotateOptions,
): string | undefined {
  const { stack, applied, deployFirst: deploy, deleteFirst, fileWritten } = outcome;
  if (applied) return undefined;
  if (deploy && fileWritten) return deploy;
  const flags = (["all", "ca", "revoke"] as const)
    .filter((flag) => options[flag])
    .map((flag) => `--${flag}`);
  const how = fileWritten || options.resume ? "--resume" : "--apply";
  const command = keyturnCommand("rotate", stack, ...names, ...flags, how);
  return [deleteFirst, deploy, command].filter(Boolean).join(" && ");
}

export function whereThingsStand(outcome: Outcome, file: string): string {
  const { fileWritten, applied, oldTokensRefused } = outcome;
  if (!fileWritten) return `Nothing was changed, in ${file} or anywhere else.`;
  const remember = `Commit ${file}: a deploy from an older checkout would rotate again.`;
  if (applied) {
    const proof = oldTokensRefused ? `Old tokens seen refused: ${oldTokensRefused}. ` : "";
    const tokens = oldTokensRefused === undefined ? "" : `${proof}The new ones in Vault sign in. `;
    return `Applied. ${tokens}${remember}`;
  }
  return !outcome.revoked
    ? `${file} has the new versions, which are not fully deployed yet. ${remember}`
    : `The old tokens are revoked. Delivery of the new ones is pending. ${remember}`;
}

export function outcomeJson({ raises, deployFirst, deleteFirst, ...rest }: Outcome): object {
  const rotated = raises.map((raise) => ({
    name: raise.item.name,
    kind: raise.item.kind,
    from: raise.from,
    to: raise.to,
    oldStillWorks: oldStillWorks(raise),
  }));
  return { ...rest, rotated };
}
