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
  delivery = [],
  carriers = {},
}: Resources): string[] {
  return [...issuer, ...grant, ...delivery, ...Object.keys(carriers)];
}

export function recordedIn(state: State, kinds: KindName[] = KIND_NAMES): Found[] {
  return kinds.flatMap((kind) =>
    kindOf({ kind })
      .recorded(state)
      .map((each) => ({ ...each, kind })),
  );
}

function thingOf(wanted: Rotatable, recorded: Recorded[], state: State): Thing {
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
  return {
    things: [...claims].map(([each, recorded]) => thingOf(each, recorded, state)),
    departed,
  };
}

/** The names that are deployed at a higher version than is wanted. */
export function staleNames({ things }: Views): string[] {
  return unique(
    things.filter(({ deployed = 0, version }) => deployed > version).map(({ name }) => name),
  );
}
