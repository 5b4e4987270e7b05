import { unique } from "../../lib/core/names";
import { suggest } from "../../lib/core/validation";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import type { KindName } from "../../lib/rotation/manifest";
import { pick } from "../../stacks/catalog";
import type { FileEntry } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import { kindOf } from "../kinds";
import type { Exposure, Kind, Raise, Thing } from "../kinds/kind";
import { clusterStrays } from "../kinds/token/strays";
import { deployedAreas, findStrays } from "../strays";
import type { Stray } from "../strays";
import type { Systems } from "../systems";
import type { Target } from "../target";
import type { State } from "../terraform/state";
import { joinViews } from "../views";
import type { Found, Views } from "../views";

/** What a rotation takes, and how far it raises each. */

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

/** What is decided for one stack. */
export interface Rotation {
  readonly target: Target;
  readonly request: RotateRequest;
  readonly state: State;
  readonly raises: (Raise & { readonly entry: FileEntry })[];
  /** What has left the file, where it must die too. */
  readonly departed: Found[];
  /** The accounts and tokens that must die too, though the state lacks them. */
  readonly strays: Stray[];
  /** By name, how a thief could get from each to the others. */
  readonly exposures: Map<string, Exposure>;
  /** The same, for the names that were asked for. */
  readonly leaks: Map<string, Exposure>;
  readonly revocable: Kind["revocable"];
}

function namedEntries(
  stack: string,
  entries: FileEntry[],
  { names = [], all, revoke }: RotateRequest,
): FileEntry[] {
  if (entries.length === 0) throw new InputError(`${stack} has nothing to rotate.`);
  if (all && names.length > 0) throw new InputError("Give names or --all, not both.");
  const unknown = names.find(
    (name) => !entries.some((each) => [each.name, each.alias].includes(name)),
  );
  if (revoke && unknown && entries[0]?.kinds.includes("token")) {
    const known = entries.map(({ name }) => name);
    throw new InputError(
      `There is no entry "${unknown}"; ${suggest(unknown, known)}. For someone who has left the file, pass --all.`,
    );
  }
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

async function exposuresOf(things: Thing[], systems?: Systems): Promise<Rotation["exposures"]> {
  const exposures: Rotation["exposures"] = new Map();
  for (const thing of things) {
    const exposure = await kindOf(thing).revocable?.exposure(thing, systems);
    if (exposure) exposures.set(thing.name, exposure);
  }
  return exposures;
}

export function raiseOf(thing: Thing, { revoke = false, resume }: RotateRequest): Raise {
  const { version, deployed = 0, floor = 0 } = thing;
  const { by, leaves, remakesAll } = kindOf(thing).step(thing, revoke);
  // In a stale checkout, the file's next version may be the leaked one.
  const from = resume ? deployed : Math.max(version, deployed);
  // On resuming, the raise in the file may be too small to revoke, or may not cover this thing.
  const least = resume ? Math.max(version, deployed + (revoke ? by : 0)) : from + by;
  // Someone's failed apply may have taken a higher number already.
  const to = resume && !revoke ? least : Math.max(least, floor);
  return { thing, from, to, remakesAll, leaves: to - from === 1 ? leaves : undefined };
}

/** The things that can be applied now. After a leak, what was never deployed is passed over. */
function readyToApply(
  things: Thing[],
  { revoke, resume }: RotateRequest,
  target: Target,
  hasStrays: boolean,
): Thing[] {
  const isReady = (thing: Thing): boolean =>
    thing.deployed !== undefined || (!!resume && thing.begun);
  const [ready, missing] = [things.filter(isReady), things.find((thing) => !isReady(thing))];
  if (!missing || (revoke && (ready.length > 0 || hasStrays))) return ready;
  throw new InputError(`${missing.name} is not deployed; ${target.deployAdvice}.`);
}

/** What is deployed. Without `systems`, the cluster cannot be asked. */
export interface Deployed {
  readonly state: State;
  readonly systems?: Systems;
}

/** It goes by what is deployed: the file may have been edited since, above all after a leak. */
export async function decide(
  target: Target,
  entries: FileEntry[],
  request: RotateRequest,
  look: () => Promise<Deployed>,
): Promise<Rotation> {
  const named = namedEntries(target.name, entries, request);
  const kinds = chosenKinds(target.name, named, request);
  const { state, systems } = await look();
  const viewsOf = (some: FileEntry[]): Views => {
    const names = new Set(some.map(({ name }) => name));
    const { things, departed } = joinViews(target.wanted(names), state, kinds);
    return { things: things.filter(({ name }) => names.has(name)), departed };
  };
  const asked = viewsOf(named);
  const leaks = await exposuresOf(request.revoke ? asked.things : [], systems);
  const takesAll = request.revoke && (request.all || leaks.size > 0);
  const { things, departed } = takesAll && !request.all ? viewsOf(entries) : asked;
  const exposures =
    things === asked.things ? leaks : new Map([...leaks, ...(await exposuresOf(things, systems))]);
  const areas = request.revoke && systems ? deployedAreas(target.areas(), state) : [];
  const strays = (
    systems ? await findStrays(areas, things, state, systems, [clusterStrays]) : []
  ).filter(
    ({ ours, signsIn, name }) =>
      ours && signsIn && (takesAll || named.some((each) => [each.name, each.alias].includes(name))),
  );

  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const ready =
    request.apply || request.resume
      ? readyToApply(things, request, target, strays.length > 0)
      : things;
  const raises = ready.map((thing) => ({
    ...raiseOf(thing, request),
    entry: byName.get(thing.name) as FileEntry,
  }));
  const revocable = kinds.map((kind) => kindOf({ kind }).revocable).find(Boolean);
  return {
    target,
    request,
    state,
    raises,
    revocable,
    strays,
    exposures,
    leaks,
    departed: takesAll && revocable ? departed : [],
  };
}

export function describeRaise({ thing: { name, kind }, from, to, leaves }: Raise): string {
  const caveat = leaves
    ? ` (version ${from} ${leaves} until the next raise; after a leak, use --revoke)`
    : "";
  return `${name}: ${VERSION_KEYS[kind]} ${from === to ? `is ${to} already` : `${from} → ${to}`}${caveat}`;
}
