import type { PlanReport } from "../engine/operations/plan-report";
import type { Effect } from "../engine/plan/effect";
import { hasWork, linesOf } from "../engine/plan/lines";
import { printable } from "./terminal";

const HEADINGS: Record<Effect["type"], string> = {
  gain: "Gains",
  loss: "Losses",
  add: "Added",
  remove: "Removed",
  rotate: "Rotations",
  renew: "Renewals",
  drift: "Drift",
  change: "Other changes",
};

interface Item {
  readonly text: string;
  /** Goes below it, and may have several lines. */
  readonly detail?: string;
}

/** Other people's text may not start a line of its own either, nor turn the line around. */
function oneLine(text: string): string {
  return printable(text).replace(/[\n\p{Cf}\p{Zl}\p{Zp}]/gu, "\uFFFD");
}

function sectionsOf(reports: PlanReport[]): [heading: string, items: Item[]][] {
  const effects = [...Map.groupBy(linesOf(reports), ({ type }) => type)].map(
    ([type, lines]): [string, Item[]] => [
      HEADINGS[type],
      lines.map(({ text, likewise }) => ({
        text,
        detail: likewise[0] && oneLine(`likewise ${likewise.length} more: ${likewise.join(", ")}`),
      })),
    ],
  );
  const unplanned = reports.flatMap(({ stack, error, plannedAfter }): Item[] => {
    if (error) return [{ text: `${stack} cannot be planned`, detail: error }];
    return plannedAfter ? [{ text: `${stack} is planned once ${plannedAfter} exists` }] : [];
  });
  return unplanned.length > 0 ? [...effects, ["Not planned", unplanned]] : effects;
}

function summaryOf(stacks: PlanReport[], show: (names: string) => string): string {
  const failed = stacks.filter(({ error }) => error);
  const working = stacks.filter(hasWork);
  const quiet = stacks.length - failed.length - working.length;
  const count = (number: number): string => `${number} ${number === 1 ? "stack" : "stacks"}`;
  const names = (some: PlanReport[]): string => show(some.map(({ stack }) => stack).join(", "));
  const sentences = [
    working.length > 0 && `${count(working.length)} would change: ${names(working)}.`,
    failed.length > 0 && `${count(failed.length)} could not be planned: ${names(failed)}.`,
    quiet > 0 &&
      (quiet < stacks.length
        ? `${count(quiet)} would stay the same.`
        : `No changes in ${count(quiet)}.`),
  ];
  return sentences.filter(Boolean).join(" ") || "There are no stacks.";
}

function indented(text: string, by: string): string {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => by + oneLine(line))
    .join("\n");
}

/** A fleet's plan for a terminal. */
export function planText(reports: PlanReport[]): string {
  const sections = sectionsOf(reports).map(([heading, items]) =>
    [
      `${heading}:`,
      ...items.map(
        ({ text, detail }) => `  ${oneLine(text)}${detail ? `\n${indented(detail, "    ")}` : ""}`,
      ),
    ].join("\n"),
  );
  return [...sections, summaryOf(reports, oneLine)].join("\n\n");
}

/** More backticks than the text has in a row, so that it cannot end its own code. */
function ticksAround(text: string, least: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, { length }) => Math.max(most, length + 1), least));
}

/** Only in code does GitHub leave alone mentions, issue numbers and bare addresses. */
function span(text: string): string {
  const [ticks, pad] = [ticksAround(text, 1), text.includes("`") ? " " : ""];
  return ticks + pad + oneLine(text) + pad + ticks;
}

function block(text: string, by: string): string {
  const ticks = ticksAround(text, 3);
  return indented(`${ticks}text\n${text.trimEnd()}\n${ticks}`, by);
}

/** The same for a pull request. */
export function planMarkdown(reports: PlanReport[]): string {
  const bullet = ({ text, detail }: Item): string => {
    if (!detail) return `- ${span(text)}`;
    return `- ${span(text)}\n${detail.includes("\n") ? block(detail, "  ") : `  - ${span(detail)}`}`;
  };
  const sections = sectionsOf(reports).map(
    ([heading, items]) => `### ${heading}\n\n${items.map(bullet).join("\n")}`,
  );
  return [...sections, summaryOf(reports, span)].join("\n\n");
}

/** Terraform's own words, for each stack that has them. */
export function terraformTexts(reports: PlanReport[], asMarkdown?: boolean): string[] {
  return reports.flatMap(({ stack, terraform }) => {
    if (!terraform) return [];
    return asMarkdown
      ? `### Terraform on ${span(stack)}\n\n${block(terraform, "")}`
      : `Terraform on ${oneLine(stack)}:\n${indented(terraform, "  ")}`;
  });
}
