import { unique } from "../../lib/core/names";
import type { PlanReport } from "../operations/plan-report";
import { EFFECT_TYPES } from "./effect";
import type { Effect } from "./effect";

/** An effect, with everywhere that it happens. */
export interface Line extends Pick<Effect, "type" | "text"> {
  /** The names that have the same effect in the same places. */
  readonly likewise: string[];
}

/** More clusters than this are counted, where the effect is routine. */
const MOST_CLUSTERS = 3;
const ROUTINE: Effect["type"][] = ["add", "rotate", "renew", "change"];
/** More names than this share one line. */
const MOST_NAMES = 3;

/** Whether a deploy would change the stack. Of one that failed, nobody knows. */
export function hasWork({ effects, changes, plannedAfter, error }: PlanReport): boolean {
  return !error && !!(effects?.length || changes?.length || plannedAfter);
}

/** `Map.groupBy`'s groups, with a type that says that none is empty. */
export function groupsOf<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  return [...Map.groupBy(items, keyOf).values()] as [T, ...T[]][];
}

function placeText(type: Effect["type"], reports: PlanReport[]): string {
  const clusters = unique(reports.flatMap(({ cluster }) => cluster ?? []));
  const stacks = unique(reports.flatMap(({ cluster, stack }) => (cluster ? [] : stack)));
  const counted = ROUTINE.includes(type) && clusters.length > MOST_CLUSTERS;
  const places = [
    clusters.length > 0 && ` on ${counted ? `${clusters.length} clusters` : clusters.join(", ")}`,
    stacks.length > 0 && ` in ${stacks.join(", ")}`,
  ];
  return places.filter(Boolean).join(" and");
}

/** What is left of an effect without its name, so that it is the same for another name. */
function shapeOf({ name, text }: Effect): string {
  const lead = text.startsWith("drift: ") ? "drift: " : "";
  return name && text.startsWith(name, lead.length)
    ? `${lead}\0${text.slice(lead.length + name.length)}`
    : text;
}

/** Among gains, the widest comes first. */
function rankOf({ type, text }: Effect): number {
  if (type !== "gain") return EFFECT_TYPES.indexOf(type);
  return / in /.test(text) ? 0 : text.endsWith(": +cluster-admin") ? -2 : -1;
}

/** A fleet's effects, equal ones on one line, and gains first. */
export function linesOf(reports: PlanReport[]): Line[] {
  const all = reports.flatMap((report) =>
    (report.effects ?? []).map((effect) => ({ effect, report })),
  );
  const placed = groupsOf(all, ({ effect }) => `${effect.type} ${effect.text}`).map((same) => ({
    ...same[0].effect,
    where: same.map(({ report }) => report),
  }));
  const crowds = groupsOf(placed, (each) =>
    JSON.stringify([each.type, shapeOf(each), each.where.map(({ stack }) => stack)]),
  );
  return crowds
    .flatMap(([first, ...rest]) =>
      rest.length < MOST_NAMES
        ? [first, ...rest].map((each) => ({ ...each, likewise: [] }))
        : [{ ...first, likewise: rest.flatMap(({ name }) => name ?? []) }],
    )
    .sort((a, b) => rankOf(a) - rankOf(b) || a.likewise.length - b.likewise.length)
    .map(({ type, text, where, likewise }) => ({
      type,
      text: text + placeText(type, where),
      likewise,
    }));
}
