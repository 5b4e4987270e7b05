import { VERSION_KEYS } from "../../lib/rotation/manifest";
import type { KindName } from "../../lib/rotation/manifest";
import type { FileEntry } from "../../stacks/catalog";
import { InputError } from "../../stacks/config/errors";
import { kindOf } from "../kinds";
import type { Exposure, Kind, Raise, Suspect, Taken, Thing } from "../kinds/kind";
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
  /** Names or patterns. Of several stacks, those that lack the names are passed over. */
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
export interface Rotation extends Taken {
  readonly target: Target;
  readonly request: RotateRequest;
  readonly state: State;
  readonly raises: (Raise & { readonly entry: FileEntry })[];
  readonly departed: Found[];
  /** By name, how a thief could get from each to the others. */
  readonly exposures: Map<string, Exposure>;
  /** The same, for the names that were asked for. */
  readonly leaks: Map<string, Exposure>;
  readonly revocable: Kind["revocable"];
}

/** What a request asks of one stack. */
export interface Choice {
  /** All that the file has for the stack. */
  readonly entries: FileEntry[];
  readonly named: FileEntry[];
  readonly kinds: KindName[];
}

/** A stack's holders by name, wherever each is known from. */
function suspectsOf({ things, departed }: Views, strays: Stray[]): Map<string, Suspect> {
  const suspects = new Map<string, Suspect>(
    things.map(({ name, facts, recorded }) => [
      name,
      { facts, recorded: [...recorded], strays: [] },
    ]),
  );
  const named = (name = ""): Suspect =>
    suspects.get(name) ?? (suspects.set(name, { recorded: [], strays: [] }).get(name) as Suspect);
  for (const each of departed) named(each.name).recorded.push(each);
  for (const each of strays) named(each.name).strays.push(each);
  return suspects;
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
function readyToApply(things: Thing[], { revoke, resume }: RotateRequest, target: Target): Thing[] {
  const isReady = (thing: Thing): boolean =>
    thing.deployed !== undefined || (!!resume && thing.begun);
  const missing = things.find((thing) => !isReady(thing));
  if (!missing || revoke) return things.filter(isReady);
  throw new InputError(`${missing.name} is not deployed; ${target.deployAdvice}.`);
}

/** What is deployed. Without `systems`, the cluster cannot be asked. */
export interface Deployed {
  readonly state: State;
  readonly systems?: Systems;
}

/** The accounts and tokens that keyturn made and the state lacks, each under its holder's name. */
async function straysOf(target: Target, entries: FileEntry[], { state, systems }: Deployed) {
  if (!systems) return [];
  const areas = deployedAreas(target.areas(), state);
  const strays = await findStrays(areas, [], state, systems, [clusterStrays]);
  const aliased = new Map(entries.map(({ name, alias = name }) => [alias, name]));
  return strays
    .filter(({ ours, signsIn }) => ours && signsIn)
    .map((each) => ({ ...each, name: aliased.get(each.name) ?? each.name }));
}

/** It goes by what is deployed: the file may have been edited since, above all after a leak. */
export async function decide(
  target: Target,
  { entries, named, kinds }: Choice,
  request: RotateRequest,
  deployed: Deployed,
): Promise<Rotation> {
  const { state, systems } = deployed;
  const revocable = kinds.map((kind) => kindOf({ kind }).revocable).find(Boolean);
  const revoking = request.revoke ? revocable : undefined;
  const allStrays = revoking ? await straysOf(target, entries, deployed) : [];
  const inFile = new Set(entries.map(({ name }) => name));

  /** What is known of some entries, and of some others who are not in the file. */
  const gather = async (some: FileEntry[], isTaken: (name: string) => boolean) => {
    const names = new Set(some.map(({ name }) => name));
    const views = joinViews(target.wanted(names), state, kinds);
    const things = views.things.filter(({ name }) => names.has(name));
    const departed = views.departed.filter(
      ({ name = "" }) => revoking && isTaken(name) && (names.has(name) || !inFile.has(name)),
    );
    const strays = allStrays.filter(({ name }) => names.has(name) || isTaken(name));
    const suspects = suspectsOf({ things, departed }, strays);
    const exposures: Rotation["exposures"] = new Map();
    for (const [name, suspect] of revoking ? suspects : []) {
      const exposure = await revoking?.exposure(suspect, systems);
      if (exposure) exposures.set(name, exposure);
    }
    // Without a state, the accounts themselves tell which version is out.
    const seen = (thing: Thing): Thing => {
      const versions = suspects
        .get(thing.name)
        ?.strays.flatMap((each) => each.account?.version ?? []);
      return versions?.length ? { ...thing, deployed: Math.max(...versions) } : thing;
    };
    return { things: state.isEmpty ? things.map(seen) : things, departed, strays, exposures };
  };
  const asked = await gather(named, (name) => !!request.all || !!request.names?.includes(name));
  const spreads = asked.exposures.size > 0 && !request.all;
  const { things, ...taken } = spreads ? await gather(entries, () => true) : asked;

  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const ready = request.apply || request.resume ? readyToApply(things, request, target) : things;
  const raises = ready.map((thing) => ({
    ...raiseOf(thing, request),
    entry: byName.get(thing.name) as FileEntry,
  }));
  return { ...taken, target, request, state, raises, revocable, leaks: asked.exposures };
}

export function describeRaise({ thing: { name, kind }, from, to, leaves }: Raise): string {
  const caveat = leaves
    ? ` (version ${from} ${leaves} until the next raise; after a leak, use --revoke)`
    : "";
  return `${name}: ${VERSION_KEYS[kind]} ${from === to ? `is ${to} already` : `${from} → ${to}`}${caveat}`;
}
