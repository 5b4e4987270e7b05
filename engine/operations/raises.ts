import { unique } from "../../lib/core/names";
import type { KindName } from "../../lib/rotation/manifest";
import { pick } from "../../stacks/catalog";
import type { FileEntry } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import { kindOf } from "../kinds";
import type { Raise, Thing } from "../kinds/kind";
import type { Target } from "../target";

/** What a rotation takes, and how far it raises each. All of it is pure. */

export interface RotateRequest {
  readonly stacks: string[];
  /**
   * Users, `admin`, webhooks or certificates.
   * @default - none; give these or `all`. A load balancer stack needs neither
   */
  readonly names?: string[];
  /** @default false */
  readonly all?: boolean;
  /**
   * What to rotate of each name, such as `ca`.
   * @default - its token or certificate; with `revoke`, all that a leak exposes
   */
  readonly kinds?: KindName[];
  /**
   * After a leak: leave no overlap, and rotate all that the thief could reach.
   * @default false
   */
  readonly revoke?: boolean;
  /**
   * Also run Terraform, on the rotation alone.
   * @default false
   */
  readonly apply?: boolean;
  /**
   * Apply the versions that the file has, without raising them.
   * @default false
   */
  readonly resume?: boolean;
}

export function namedEntries(
  stack: string,
  entries: FileEntry[],
  { names = [], all }: RotateRequest,
): FileEntry[] {
  if (entries.length === 0) throw new InputError(`${stack} has nothing to rotate.`);
  if (all && names.length > 0) throw new InputError("Give names or --all, not both.");
  if (names.length > 0) {
    return unique(
      names.map(
        (name) => entries.find(({ alias }) => alias === name) ?? pick("entry", name, entries),
      ),
    );
  }
  // A section that is itself the entry leaves nothing to choose.
  if (all || entries[0]?.path.length === 0) return entries;
  const some = entries.slice(0, 10).map(({ name }) => name);
  throw new InputError(`Name what to rotate (${some.join(", ")}), or pass --all.`);
}

export function chosenKinds(
  stack: string,
  entries: FileEntry[],
  { kinds = [], revoke, all }: RotateRequest,
): KindName[] {
  for (const kind of kinds) {
    const lacking = entries.filter((entry) => !entry.kinds.includes(kind));
    if (lacking.length === 0 || (all && lacking.length < entries.length)) continue;
    throw new InputError(
      `${all ? stack : lacking[0]?.name} has no ${kindOf({ kind }).title}; leave out --${kind}.`,
    );
  }
  if (kinds.length > 0) return kinds;
  const offered = unique(entries.flatMap((entry) => entry.kinds));
  return offered.filter((kind) => (revoke ? kindOf({ kind }).revokes : !kindOf({ kind }).title));
}

/** The things whose thief could have the stack's other credentials too. */
export function exposing(things: Thing[], target: Target): Thing[] {
  return things.filter((thing) => kindOf(thing).revocable?.exposesOthers(thing, target));
}

export function raiseOf(thing: Thing, { revoke = false, resume }: RotateRequest): Raise {
  const { version, deployed = 0 } = thing;
  const { by, leaves } = kindOf(thing).step(thing, revoke);
  // In a stale checkout, the file's next version may be the leaked one.
  const from = resume ? deployed : Math.max(version, deployed);
  // On resuming, the raise in the file may be too small to revoke, or may not cover this thing.
  const to = resume ? Math.max(version, deployed + (revoke ? by : 0)) : from + by;
  return { thing, from, to, leaves: to - from === 1 ? leaves : undefined };
}

/** The things that can be applied now. After a leak, what was never deployed is passed over. */
export function readyToApply(
  things: Thing[],
  { revoke, resume }: RotateRequest,
  deploy: string,
): Thing[] {
  const isReady = ({ deployed, begun }: Thing): boolean =>
    deployed !== undefined || (!!resume && begun);
  const [ready, missing] = [things.filter(isReady), things.find((thing) => !isReady(thing))];
  if (!missing || (revoke && ready.length > 0)) return ready;
  throw new InputError(`${missing.name} is not deployed; run "${deploy}".`);
}
