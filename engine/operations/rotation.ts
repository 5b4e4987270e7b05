import { rotatablesOf } from "../../lib/rotation/declare";
import type { KindName, Rotatable } from "../../lib/rotation/manifest";
import { InputError } from "../../stacks/config/errors";
import { foremost, inspect } from "../inspect";
import { kindOf } from "../kinds";
import type { Raise, Watch } from "../kinds/kind";
import type { Report } from "../operation";
import { Systems } from "../systems";
import type { Target } from "../target";
import type { StackRun } from "../terraform/stack-run";
import type { Found } from "../views";
import { exposing } from "./raises";
import type { RotateRequest } from "./raises";
import type { RotationScope } from "./rotation-plan";

/** What a rotation checks before it applies, and sees afterwards. */

export interface RotationReport extends Report {
  rotated: { name: string; kind: KindName; from: number; to: number; oldStillWorks: boolean }[];
  /** In words, a line for each. */
  summary?: string;
  /** Why it can only revoke now, and must deliver later. */
  obstacle?: string;
  fileWritten: boolean;
  applied: boolean;
  /** The old tokens are dead, even where Vault could not say what they were. */
  revoked?: boolean;
  oldTokensRefused?: number;
  /** What is deployed at a higher version than the file has, where that stood in the way. */
  behindOn?: string[];
  /** The one command that takes the job from here to its end. */
  next?: string;
}

export interface Rotation {
  readonly target: Target;
  readonly request: RotateRequest;
  readonly raises: Raise[];
  /** What has left the file, where it must die too. */
  readonly departed: Found[];
}

/** A second step on top of one that has not arrived would end the overlap. */
export async function refuseDoubleStep({ target, raises, request }: Rotation): Promise<void> {
  if (request.revoke || request.resume) return;
  const systems = new Systems(target.providers, target.context.env);
  for (const { thing } of raises.filter(({ leaves }) => leaves)) {
    if (thing.version <= (thing.deployed ?? 0) && !(await kindOf(thing).lags?.(thing, systems)))
      continue;
    throw new InputError(
      `${thing.name} has a raise that is not deployed, and a second one would end the overlap. Apply it with --resume first.`,
    );
  }
}

/** The raised things, as a stack that has the new versions declares them. */
export function raisedIn({ stack }: Pick<StackRun, "stack">, raises: Raise[]): Rotatable[] {
  const raised = new Set(raises.map(({ thing }) => `${thing.kind} ${thing.name}`));
  return rotatablesOf(stack).filter(({ kind, name }) => raised.has(`${kind} ${name}`));
}

export function scopeOf(
  { target, request, raises, departed }: Rotation,
  raised: Rotatable[],
  watch?: Watch,
): RotationScope {
  const things = raises.map(({ thing }) => thing);
  const { revoke, resume } = request;
  const revocable = things.map((thing) => kindOf(thing).revocable).find(Boolean);
  const exposed = [...exposing(things, target).flatMap(({ recorded }) => recorded), ...departed];
  return {
    own: [
      ...[...raised, ...things.flatMap(({ recorded }) => recorded)].map(
        ({ resources }) => resources,
      ),
      ...departed.map(({ resources: { issuer } }) => ({ issuer })),
    ],
    hiddenEdits: things.flatMap((thing) => kindOf(thing).hiddenEdit?.(thing) ?? []),
    // Reading first would only make Terraform compare every resource of the state for drift.
    skipRefresh:
      !revoke && !resume && things.every((thing) => kindOf(thing).step(thing, false).remakesAll),
    undeliverable: watch?.obstacle,
    leak:
      revoke && revocable
        ? { ...revocable, lockOut: exposed.flatMap(revocable.rootsOf) }
        : undefined,
  };
}

/** For kinds that have no watch of their own: the real system must show what was applied. */
export async function confirmArrival(target: Target, raised: Rotatable[]): Promise<void> {
  const { inspected } = await inspect(target, await target.readState(), "look", raised);
  for (const { thing, sightings, unreachable } of inspected) {
    const finding = foremost(sightings.flatMap(({ findings }) => findings));
    if (unreachable)
      throw new Error(`Terraform has finished, but the result was not seen: ${unreachable}`);
    if (finding && !finding.awaited)
      throw new Error(`Terraform has finished, but ${thing.name} ${finding.problem}.`);
  }
}
