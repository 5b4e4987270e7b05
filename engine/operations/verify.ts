import { messageOf } from "../../stacks/config/errors";
import type { Context } from "../context";
import { foremost, inspect, strayFinding } from "../inspect";
import type { Inspected } from "../inspect";
import type { Finding } from "../kinds/kind";
import type { Target } from "../target";
import { State } from "../terraform/state";
import { survey } from "./survey";
import type { SurveyRequest } from "./survey";

export interface Result {
  readonly stack: string;
  readonly name: string;
  readonly ok: boolean;
  readonly problem?: string;
  readonly remedy?: string;
  /** What is worth knowing, and is no failure. */
  readonly notice?: string;
}

const RECONNECT = "check the connection and your credentials";
const DEPARTED = "is no longer wanted, and is still deployed";

function resultOf(
  stack: string,
  name: string,
  finding?: Pick<Finding, "problem" | "remedy">,
): Result {
  return { stack, name, ok: !finding, problem: finding?.problem, remedy: finding?.remedy };
}

/** One result for each name: a webhook's certificate, CA and API path hold or fail together. */
function resultsOf(stack: string, inspected: Inspected[]): Result[] {
  const byName = new Map<string, Finding[]>();
  for (const { thing, sightings, seen, unreachable } of inspected) {
    const findings = unreachable
      ? [{ problem: unreachable, remedy: RECONNECT }]
      : sightings.flatMap((each) => each.findings);
    // What no system was asked about has not been proved.
    if (!seen && findings.length === 0) continue;
    byName.set(thing.name, [...(byName.get(thing.name) ?? []), ...findings]);
  }
  return [...byName].map(([name, findings]) => ({
    ...resultOf(stack, name, foremost(findings)),
    notice: findings.find(({ notice }) => notice)?.problem,
  }));
}

async function verifyStack(target: Target): Promise<Result[]> {
  const stack = target.name;
  const results: Result[] = [];
  // The real systems can still be held against the file.
  const state = await target.readState().catch((error: unknown) => {
    results.push(
      resultOf(stack, "state", { problem: messageOf(error), remedy: "make the state readable" }),
    );
    return new State();
  });
  const { inspected, departed, strays, unreachable } = await inspect(target, state, "prove");
  if (unreachable)
    results.push(resultOf(stack, "stack", { problem: unreachable, remedy: RECONNECT }));
  const alive = departed
    .filter(({ resources }) => resources.issuer.length > 0)
    .map(({ name = "" }) =>
      resultOf(stack, name, { problem: DEPARTED, remedy: target.deployAdvice }),
    );
  const unknown = strays.map((stray) => resultOf(stack, stray.name, strayFinding(stray, target)));
  return [...results, ...resultsOf(stack, inspected), ...alive, ...unknown];
}

/** Proves against the real systems that everything works. Changes nothing. */
export async function verify(
  context: Context,
  request: SurveyRequest = {},
): Promise<{ ok: boolean; results: Result[] }> {
  const ofVanished = (stack: string, remedy: string): Result =>
    resultOf(stack, "stack", { problem: DEPARTED, remedy });
  const results = await survey(context, request, verifyStack, ofVanished);
  return { ok: results.every(({ ok }) => ok), results };
}
