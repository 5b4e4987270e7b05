import pMap from "p-map";
import { VERSION_KEYS } from "../lib/rotation/manifest";
import type { Rotatable } from "../lib/rotation/manifest";
import { messageOf } from "../stacks/config/errors";
import { confirmIdentity, Elsewhere } from "./identity";
import { kindOf } from "./kinds";
import { PULL, versionFindings } from "./kinds/kind";
import type { Finding, Sighting, Thing } from "./kinds/kind";
import { areasOf, findStrays } from "./strays";
import type { Stray } from "./strays";
import type { Advice, Target } from "./target";
import type { State } from "./terraform/state";
import { joinViews, lagOf, staleNames } from "./views";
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
  /** What is in neither the file nor the state. */
  readonly strays: Stray[];
  /** Why the stack as a whole could not be seen. */
  readonly unreachable?: string;
}

export function strayFinding({ what, ours, byHand }: Stray, { clearAdvice }: Target): Finding {
  const problem = `has the ${what}, which ${ours ? "is no longer wanted, and is not in the state" : "keyturn did not make"}`;
  return { problem, remedy: (ours && clearAdvice) || `run ${byHand}` };
}

/** For a thing that is wanted at a lower version than it has had. */
export function lagFinding(thing: Thing, target: Target): Finding {
  const { kind, version, deployed } = thing;
  const past =
    deployed === undefined
      ? `was removed at version ${version + lagOf(thing) - 1}`
      : `is at ${VERSION_KEYS[kind]} ${version + lagOf(thing)}`;
  const remedy = `pull, or raise ${target.placeOf(thing)} by ${lagOf(thing)}`;
  return { problem: `${past}, and the file has ${version}`, remedy, stale: true, fromRecord: true };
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
  only?: Rotatable[],
): Promise<Inspection> {
  const views = joinViews(only ?? target.wanted(), state);
  const systems = target.connect();
  // Any other failure shows again at each thing that it bears on.
  const doubt = await confirmIdentity(target, state, systems).catch((error: Error) => error);
  if (doubt instanceof Elsewhere)
    return { inspected: [], departed: [], strays: [], unreachable: doubt.message };
  // Any deploy from a stale checkout would take something back.
  const isStale = staleNames(views).length > 0;
  const inspectOne = async (thing: Thing): Promise<Inspected> => {
    const kind = kindOf(thing);
    const advice = isStale
      ? { deploy: PULL, rotate: PULL, clear: PULL }
      : {
          deploy: target.deployAdvice,
          rotate: target.rotateAdvice(thing),
          clear: target.clearAdvice,
        };
    const fromRecord = lagOf(thing) ? [lagFinding(thing, target)] : recordFindings(thing, advice);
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
  const [inspected, strays] = await Promise.all([
    pMap(views.things, inspectOne, { concurrency: 12 }),
    only
      ? []
      : findStrays(areasOf(target, views.things), views.things, state, systems).catch(
          (error: Error) => error,
        ),
  ]);
  const failure = doubt ?? (strays instanceof Error ? strays : undefined);
  return {
    inspected,
    departed: views.departed.filter(isOurs),
    strays: strays instanceof Error ? [] : strays.filter(({ wanted }) => !wanted),
    unreachable: inspected.some((each) => each.unreachable) ? undefined : failure?.message,
  };
}

/** The finding to tell first: one that makes a deploy harmful, then one that was seen. */
export function foremost(findings: Finding[]): Finding | undefined {
  const rank = ({ stale, fromRecord }: Finding): number => (stale ? 0 : 2) + (fromRecord ? 1 : 0);
  return findings.filter(({ notice }) => !notice).toSorted((a, b) => rank(a) - rank(b))[0];
}
