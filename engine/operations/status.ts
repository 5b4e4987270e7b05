import { durationSeconds } from "../../lib/core/duration";
import type { KindName } from "../../lib/rotation/manifest";
import { InputError, messageOf } from "../../stacks/config/errors";
import { someOf } from "../clients/metadata";
import type { Context } from "../context";
import { foremost, inspect, strayFinding } from "../inspect";
import type { Inspected } from "../inspect";
import type { Life } from "../kinds/kind";
import { clusterStrays } from "../kinds/token/strays";
import { findStrays } from "../strays";
import type { Target } from "../target";
import type { State } from "../terraform/state";
import { lagOf } from "../views";
import { survey } from "./survey";
import type { SurveyRequest } from "./survey";

export interface StatusRequest extends SurveyRequest {
  /**
   * Fails if anything expires within this time, such as `30d`.
   * @default - an expiry is shown, and is no failure
   */
  readonly expiringWithin?: string;
}

export interface Row extends Life {
  readonly stack: string;
  readonly name?: string;
  readonly kind?: KindName;
  readonly fileVersion?: number;
  readonly deployedVersion?: number;
  /** `pending`: the real system differs. `stale`: the file is behind. `removed`: it has left the file. `stray`: it is not in the state either. */
  readonly status:
    "ok" | "pending" | "stale" | "removed" | "stray" | "undeployed" | "unreachable" | "expiring";
  readonly detail?: string;
}

function rowsOf(stack: string, { thing, sightings, unreachable }: Inspected): Row[] {
  const { name, kind, deployed: deployedVersion } = thing;
  const fileVersion = thing.versionAssumed ? undefined : thing.version;
  if (deployedVersion === undefined && !lagOf(thing))
    return [{ stack, name, kind, fileVersion, status: "undeployed" }];
  const { issuedAt, expiresAt, location } = thing.recorded[0] ?? {};
  return sightings.map(({ findings, exists, ...seen }) => {
    const finding = foremost(findings);
    const status = finding?.stale
      ? "stale"
      : unreachable
        ? "unreachable"
        : finding
          ? "pending"
          : "ok";
    const detail = unreachable ?? (finding && `${name} ${finding.problem}; ${finding.remedy}`);
    return {
      stack,
      name,
      kind,
      fileVersion,
      deployedVersion,
      issuedAt,
      expiresAt,
      location,
      ...seen,
      status,
      detail,
    };
  });
}

/** What was never deployed may have no cluster yet, so only what is found there counts. */
async function rowWithoutState(target: Target, state: State): Promise<Row> {
  const stack = target.name;
  const strays = await findStrays(target.areas(), [], state, target.connect(), [
    clusterStrays,
  ]).catch(() => []);
  const alive = strays.filter(({ ours, signsIn }) => ours && signsIn).map(({ name }) => name);
  if (alive.length === 0) return { stack, status: "undeployed" };
  const detail = `this checkout has no state, but the cluster has the accounts of ${someOf(alive)}`;
  return { stack, status: "unreachable", detail };
}

async function rowsOfStack(target: Target): Promise<Row[]> {
  const stack = target.name;
  const state = await target.readState().catch((error: unknown) => messageOf(error));
  if (typeof state === "string") return [{ stack, status: "unreachable", detail: state }];
  if (state.isEmpty) return [await rowWithoutState(target, state)];
  const { inspected, departed, strays, unreachable } = await inspect(target, state, "look");
  const removed = departed.map(({ name, kind, location }): Row => ({
    ...{ stack, name, kind, location },
    status: "removed",
    detail: `the next deploy deletes ${location ?? name}`,
  }));
  const strayRows = strays.map((stray): Row => {
    const { problem, remedy } = strayFinding(stray, target);
    const detail = `${stray.name} ${problem}; ${remedy}`;
    return {
      stack,
      name: stray.name,
      kind: "token",
      location: stray.what,
      status: "stray",
      detail,
    };
  });
  const rows = [...inspected.flatMap((each) => rowsOf(stack, each)), ...removed, ...strayRows];
  if (unreachable) rows.push({ stack, status: "unreachable", detail: unreachable });
  return rows.length > 0 ? rows : [{ stack, status: "ok" }];
}

/** Lists each credential and certificate, with what the real systems say of it. Changes nothing. */
export async function status(
  context: Context,
  request: StatusRequest = {},
): Promise<{ ok: boolean; rows: Row[] }> {
  const { expiringWithin } = request;
  const within = durationSeconds(expiringWithin ?? "0s");
  if (Number.isNaN(within))
    throw new InputError(`"${expiringWithin}" is not a length of time; write it like 30d.`);
  const found = await survey(context, request, rowsOfStack, (stack, detail): Row => ({
    stack,
    status: "removed",
    detail,
  }));

  const fails = ({ status }: Row): boolean => status === "stale" || status === "unreachable";
  const isDue = (row: Row): boolean =>
    !fails(row) && Date.parse(row.expiresAt ?? "") <= Date.now() + within * 1000;
  // Unasked, an expiry is no failure: a scheduled job must get on to the deploy that renews.
  const ok = !found.some((row) => fails(row) || (expiringWithin !== undefined && isDue(row)));
  return { ok, rows: found.map((row) => (isDue(row) ? { ...row, status: "expiring" } : row)) };
}
