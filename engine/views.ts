import { unique } from "../lib/core/names";
import type { KindName, Resources, Rotatable } from "../lib/rotation/manifest";
import { KIND_NAMES, kindOf } from "./kinds";
import type { Recorded, Thing } from "./kinds/kind";
import type { State } from "./terraform/state";

export type Found = Recorded & { readonly kind: KindName };

/** What is wanted and what is recorded, joined. */
export interface Views {
  readonly things: Thing[];
  /** Recorded, and no longer wanted. */
  readonly departed: Found[];
}

export function addressesIn({
  issuer,
  grant = [],
  roles = [],
  delivery = [],
  carriers = {},
}: Resources): string[] {
  return [...issuer, ...grant, ...roles, ...delivery, ...Object.keys(carriers)];
}

export function recordedIn(state: State, kinds: KindName[] = KIND_NAMES): Found[] {
  return kinds.flatMap((kind) =>
    kindOf({ kind })
      .recorded(state)
      .map((each) => ({ ...each, kind })),
  );
}

function thingOf(wanted: Rotatable, recorded: Recorded[], state: State, floor?: number): Thing {
  const [anchor] = state.at<{ input: { value: string } }>(wanted.anchor ?? "");
  const versions = recorded.map(({ version }) => version ?? Number(anchor?.attributes.input.value));
  const deployed = versions.some(Number.isFinite)
    ? Math.max(...versions.filter(Number.isFinite))
    : undefined;
  // What only Terraform knows at synth, it has since recorded.
  const known = Object.assign({}, ...recorded.map(({ facts }) => facts)) as Record<string, unknown>;
  const learned = (wanted.unknown ?? []).map((key): [string, unknown] => [key, known[key]]);
  return {
    ...wanted,
    facts: { ...wanted.facts, ...Object.fromEntries(learned) },
    unknown: learned.flatMap(([key, value]) => (value === undefined ? key : [])),
    version: wanted.version ?? deployed ?? 1,
    versionAssumed: wanted.version === undefined,
    recorded,
    deployed,
    floor,
    begun: recorded.length > 0 || wanted.resources.issuer.some((address) => state.has(address)),
    issued: (wanted.instances ?? []).every((address) => state.has(address)),
  };
}

/** Addresses never change, so a recorded thing is the wanted one that it shares an address with. */
export function joinViews(manifest: Rotatable[], state: State, kinds = KIND_NAMES): Views {
  const wanted = manifest.filter(({ kind }) => kinds.includes(kind));
  const claims = new Map(wanted.map((each) => [each, [] as Recorded[]]));
  const owners = new Map(
    wanted.flatMap((each) =>
      addressesIn(each.resources).map((address) => [`${each.kind} ${address}`, each]),
    ),
  );
  const departed = recordedIn(state, kinds).filter((found) => {
    const candidates = addressesIn(found.resources).map((address) =>
      owners.get(`${found.kind} ${address}`),
    );
    const owner = candidates.find(Boolean);
    if (owner) claims.get(owner)?.push(found);
    return !owner;
  });
  const floors = new Map(kinds.map((kind) => [kind, kindOf({ kind }).floors?.(state)]));
  return {
    things: [...claims].map(([each, recorded]) =>
      thingOf(each, recorded, state, floors.get(each.kind)?.(each.facts)),
    ),
    departed,
  };
}

/** How far a thing's version is below one that it has had. */
export function lagOf({ deployed = 0, floor = 0, version, versionAssumed }: Thing): number {
  return versionAssumed ? 0 : Math.max(0, Math.max(deployed, floor) - version);
}

export function staleNames({ things }: Views): string[] {
  return unique(things.filter(lagOf).map(({ name }) => name));
}
