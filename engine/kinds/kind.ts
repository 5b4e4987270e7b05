import type { FactsByKind, KindName, Resources, Rotatable } from "../../lib/rotation/manifest";
import type { Systems } from "../systems";
import type { Advice, Target } from "../target";
import type { State } from "../terraform/state";
import type { Stray } from "./stray";

/** The dates and place of a credential, where they are known. */
export interface Life {
  readonly issuedAt?: string;
  readonly expiresAt?: string;
  readonly neverExpires?: boolean;
  /** The Vault path, the host name or the ARN. */
  readonly location?: string;
}

/** A thing, or a part of one, as the state has it. */
export interface Recorded<K extends KindName = KindName, Held = unknown> extends Life {
  /** What to call it once it has left the file. Without one, it goes unmentioned then. */
  readonly name?: string;
  readonly version?: number;
  readonly resources: Resources;
  readonly facts: Partial<FactsByKind[K]>;
  /** Whatever else the kind needs. It may hold secrets. */
  readonly held: Held;
}

/** What the manifest wants, with what the state has of it. */
export interface Thing<K extends KindName = KindName, Held = unknown> extends Rotatable<K> {
  readonly version: number;
  readonly recorded: Recorded<K, Held>[];
  /** Whether only Terraform knows the wanted version, so that `version` is the recorded one. */
  readonly versionAssumed: boolean;
  /** The highest version in the state. */
  readonly deployed?: number;
  /** The lowest version that a deploy accepts, where more than the deployed one is remembered. */
  readonly floor?: number;
  /** Whether the state has any of it, as it may after a failure, with no version. */
  readonly begun: boolean;
  /** Whether the state has all that issues the wanted version. */
  readonly issued: boolean;
}

export interface Finding {
  /** Continues a sentence that starts with the thing's name. */
  readonly problem: string;
  readonly remedy: string;
  /** The file is behind, so a deploy would do harm. */
  readonly stale?: boolean;
  /** It rests on the state, and so says less than what was seen. */
  readonly fromRecord?: boolean;
  /** Someone else is still to act, so it is no failure of the apply that came before. */
  readonly awaited?: boolean;
  /** It is worth telling, and is no failure. */
  readonly notice?: boolean;
}

/** One copy of a thing on the real system, and what is wrong with it. */
export interface Sighting extends Life {
  /** Whether it was found, sound or not. Left out by a kind that only the state can point to. */
  readonly exists?: boolean;
  readonly findings: Finding[];
}

export interface Step {
  readonly by: number;
  /** How the old version outlives a step of one, if it does: "still works", say. */
  readonly leaves?: string;
  /** Whether all that it touches is remade anyway, so that Terraform need not read it first. */
  readonly remakesAll?: boolean;
}

export interface Raise<K extends KindName = KindName, Held = unknown> {
  readonly thing: Thing<K, Held>;
  readonly from: number;
  readonly to: number;
  /** How `from` outlives the raise, if it does. */
  readonly leaves?: string;
  readonly remakesAll?: boolean;
}

/** Follows credentials through one rotation. */
export interface Watch {
  /** What issued the old credentials, and must go. `remove` resolves to "absent" if it had gone already. */
  readonly doomed: { readonly name: string; readonly what: string; remove(): Promise<unknown> }[];
  /** Throws unless those have gone. A finalizer can keep one, and its tokens, alive. */
  confirmGone(): Promise<void>;
  /** Reads the old credentials, before a delivery overwrites them. Resolves to why none can be made. */
  recall(): Promise<Error | undefined>;
  /** Resolves to those that were seen refused. */
  oldRefused(): Promise<{ name: string; version?: number }[]>;
  newAccepted(): Promise<void>;
}

export interface Exposure {
  /** Continues a sentence that starts with the thing's name. */
  readonly way: string;
  /** The identities on the way that this stack does not rotate. */
  readonly through: string[];
}

/** All that is known of one holder, who may be in the file, the state, the cluster or several of them. */
export interface Suspect<K extends KindName = KindName, Held = unknown> {
  readonly facts?: FactsByKind[K];
  readonly recorded: Recorded<K, Held>[];
  readonly strays: Stray[];
}

/** What a rotation takes. */
export interface Taken<K extends KindName = KindName, Held = unknown> {
  readonly raises: Raise<K, Held>[];
  /** What has left the file, where it must die too. */
  readonly departed: Recorded<K, Held>[];
  /** The accounts and tokens that must die too, though the state lacks them. */
  readonly strays: Stray[];
}

/** For a kind whose credential dies as soon as its issuer is replaced, with nothing delivered. */
export interface Revocable<K extends KindName, Held> {
  /** How long a server goes on accepting a dead one. */
  readonly cacheSeconds: number;
  /** How its thief could have the stack's other credentials too. Without systems, it goes by the views. */
  exposure(suspect: Suspect<K, Held>, systems?: Systems): Promise<Exposure | undefined>;
  /** Starts before anything changes. Throws an `InputError` for a rotation that must not start. */
  watch(
    taken: Taken<K, Held>,
    target: Target,
    systems: Systems,
    signal?: AbortSignal,
  ): Promise<Watch>;
  /** What must run before a rotation that failed with this message can succeed. */
  remedyFor(failure: string, thing: Thing<K, Held>): { first?: string; deploy?: boolean };
}

/** All that is particular to one kind of thing. Only the methods that take `Systems` reach outside. */
export interface Kind<K extends KindName = KindName, Held = unknown, Real = unknown> {
  /** For a kind that `rotate` takes only when asked: `--<kind>` then stands for "the <title>". */
  readonly title?: string;
  /** Whether rotating it helps after a leak, so that `--revoke` takes it. */
  readonly revokes: boolean;
  readonly revocable?: Revocable<K, Held>;

  /** Every one in a state, also those that have left the file. */
  recorded(state: State): Recorded<K, Held>[];
  /** Looks up each one's `floor`. */
  floors?(state: State): (facts: FactsByKind[K]) => number | undefined;
  /** With `prove`, it also uses the thing as its holder would. Nothing, if no system has it. */
  observe(thing: Thing<K, Held>, systems: Systems, prove: boolean): Promise<Real | undefined>;
  compare(thing: Thing<K, Held>, real: Real, advice: Advice): Sighting[];
  step(thing: Thing<K, Held>, revoke: boolean): Step;

  /** An undeployed edit that would hide among the resources that a rotation remakes anyway. */
  hiddenEdit?(thing: Thing<K, Held>): string | undefined;
  /** Whether the last step has yet to reach the real system, though the state has it. */
  lags?(thing: Thing<K, Held>, systems: Systems): Promise<boolean>;
  /** Says what proves that the cluster of these still exists, or that it no longer matters if it does. */
  signOfLife?(
    recorded: Recorded<K, Held>[],
    systems: Systems,
  ): Promise<{ sign?: string; allDead?: boolean }>;
  /** What outside the stack uses it now, and so stands in the way of replacing or deleting it. */
  usersOf?(recorded: Recorded<K, Held>, systems: Systems): Promise<string[]>;
  /** Deletes it before Terraform destroys the rest, for when Terraform's order would do harm. */
  deleteFirst?(recorded: Recorded<K, Held>, systems: Systems): Promise<void>;
  /** Deletes what is at its location for good, whether or not the destroy succeeded. */
  purge?(location: string, systems: Systems): Promise<void>;
}

export const PULL = "pull: the file is behind what is deployed";

/** The finding for a version that is not the wanted one. */
export function versionFindings(
  what: string,
  [actual, where]: [number | undefined, string],
  wanted: number,
  { deploy }: Advice,
): Finding[] {
  if (actual === undefined || actual === wanted) return [];
  const problem = `is at ${what} ${actual} in the ${where}, and ${wanted} in the file`;
  const stale = actual > wanted;
  return [{ problem, remedy: stale ? PULL : deploy, stale, fromRecord: where === "state" }];
}
