import { regionOf } from "../../../lib/aws/shapes";
import type { Thing } from "../kind";

/** What a new certificate would take from the file, with the words for a change of it. */
const SETTINGS = [
  ["names", "other names"],
  ["domain", "another primary name"],
  ["keyAlgorithm", "another keyAlgorithm"],
  ["exportable", "another export setting"],
  ["tags", "other tags"],
] as const;

/** The same whatever the order of a map's keys. */
const textOf = (value: unknown): string =>
  JSON.stringify(typeof value === "object" && value ? Object.entries(value).sort() : value);

function differ(wanted: unknown, recorded: unknown): boolean {
  return wanted !== undefined && recorded !== undefined && textOf(wanted) !== textOf(recorded);
}

/** An undeployed edit, which a plan that replaces the certificate would not tell from the rotation. */
export function hiddenEdit({ name, facts, recorded }: Thing<"acm">): string | undefined {
  const edited = SETTINGS.find(([key]) =>
    recorded.some((each) => differ(facts[key], each.facts[key])),
  );
  if (edited) return `${name} gets ${edited[1]}`;
  if (recorded.length === 0 && !facts.regions) return `${name} is new in the provider's region`;
  const kept = recorded.map(({ location = "" }) => regionOf(location));
  const added = facts.regions?.find((region) => !kept.includes(region));
  if (added) return `${name} is new in ${added}`;
  const left = recorded[0]?.facts.regions?.find((region) => !kept.includes(region));
  return left && `${name} leaves ${left}`;
}
