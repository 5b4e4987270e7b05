import pMap from "p-map";
import { VERSION_KEYS } from "../lib/rotation/manifest";
import { messageOf } from "../stacks/config/errors";
import { kindOf } from "./kinds";
import { PULL, versionFindings } from "./kinds/kind";
import type { Finding, Sighting, Thing } from "./kinds/kind";
import type { Advice, Target } from "./target";
import type { State } from "./terraform/state";
import { joinViews, staleNames } from "./views";
import type { Found } from "./views";

/** The three views of one thing, compared. */
export interface Inspected {
  readonly thing: Thing;
  readonly sightings: Sighting[];
  /** Whether a real system was asked. None has a certificate in development mode, say. */
  readonly seen: boolean;
  /** Why the real system could not be read. */
  readonly unreachable?: string;
}

export interface Inspection {
  readonly inspected: Inspected[];
  /** What has left the file, and is still deployed. */
  readonly departed: Found[];
}

/** Where the state differs from what is wanted. */
export function recordFindings(thing: Thing, advice: Advice): Finding[] {
  const { kind, version, deployed, issued, unknown = [] } = thing;
  const remedy = advice.deploy;
  if (unknown.length > 0)
    return [
      { problem: `is not deployed, and only Terraform knows its ${unknown.join(", ")}`, remedy },
    ];
  if (deployed === undefined) return [];
  const edit = kindOf(thing).hiddenEdit?.(thing);
  return [
    ...versionFindings(VERSION_KEYS[kind], [deployed, "state"], version, advice),
    ...(edit
      ? [{ problem: `has an edit that is not deployed (${edit})`, remedy, fromRecord: true }]
      : []),
    ...(issued ? [] : [{ problem: "is not fully deployed", remedy, fromRecord: true }]),
  ];
}

/** `depth` says which things to look for, and how hard: the deployed ones, or all and in use. */
export async function inspect(
  target: Target,
  state: State,
  depth: "look" | "prove",
  wanted = target.wanted(),
): Promise<Inspection> {
  const views = joinViews(wanted, state);
  const systems = target.connect();
  // Any deploy from a stale checkout would take something back.
  const isStale = staleNames(views).length > 0;
  const inspectOne = async (thing: Thing): Promise<Inspected> => {
    const kind = kindOf(thing);
    const advice = isStale
      ? { deploy: PULL, rotate: PULL }
      : { deploy: target.deployAdvice, rotate: target.rotateAdvice(thing) };
    const fromRecord = recordFindings(thing, advice);
    const unseen = { thing, sightings: [{ findings: fromRecord }], seen: false };
    if (thing.unknown?.length || (depth === "look" && thing.deployed === undefined)) return unseen;
    try {
      const real = await kind.observe(thing, systems, depth === "prove");
      if (real === undefined) return unseen;
      const sightings = kind
        .compare(thing, real, advice)
        .map((each) => ({ ...each, findings: [...each.findings, ...fromRecord] }));
      return { thing, sightings, seen: true };
    } catch (error) {
      return { ...unseen, unreachable: messageOf(error) };
    }
  };
  const isOurs = ({ name, resources }: Found): boolean =>
    name !== undefined &&
    ![...resources.issuer, ...(resources.delivery ?? [])].some((each) => target.isForeign?.(each));
  return {
    inspected: await pMap(views.things, inspectOne, { concurrency: 12 }),
    departed: views.departed.filter(isOurs),
  };
}

/** The finding to tell first: one that makes a deploy harmful, then one that was seen. */
export function foremost(findings: Finding[]): Finding | undefined {
  const rank = ({ stale, fromRecord }: Finding): number => (stale ? 0 : 2) + (fromRecord ? 1 : 0);
  return findings.toSorted((a, b) => rank(a) - rank(b))[0];
}
