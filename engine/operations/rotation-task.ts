import { unique } from "../../lib/core/names";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import { keyturnCommand } from "../../stacks/command-lines";
import { InputError, messageOf } from "../../stacks/config/errors";
import { numbersOf } from "../../stacks/config/rotations";
import type { Shared } from "../clients/kubernetes/locate";
import { someOf } from "../clients/metadata";
import { allEnded, within } from "../concurrency";
import type { VersionEdits } from "../config-edit";
import type { Context } from "../context";
import { Elsewhere } from "../identity";
import { holdings } from "../operation";
import type { Hold, Task } from "../operation";
import { fileTarget } from "../target";
import type { State } from "../terraform/state";
import { joinViews, recordedIn, staleNames } from "../views";
import { describeRaise } from "./raises";
import type { RotateRequest, Rotation } from "./raises";
import { planRevocation, StateLost } from "./revocation";
import { planRotation } from "./rotation";
import type { PlannedRotation } from "./rotation";
import { isFleet, namesOf } from "./rotation-choice";
import type { Subject } from "./rotation-choice";
import { look, takesNothing } from "./rotation-look";
import { PendingEdits } from "./rotation-plan";
import type { RotationReport } from "./rotation-report";

/** How long a leak on the other clusters waits for a slow one. */
const SLOW_SECONDS = 3;

/** What the stacks of one rotation share. */
export interface Together {
  readonly context: Context;
  readonly request: RotateRequest;
  readonly hold: Hold;
  readonly shared: Shared;
  readonly edits: VersionEdits;
  /** The deletions that are under way, which nothing else should slow down. */
  readonly kills: Promise<unknown>[];
  /** The names that have a token and are not in the file. */
  readonly found: string[];
}

function versionsIn(state: State): string {
  const anchors = state.instances<{ input?: unknown }>("terraform_data");
  return JSON.stringify(anchors.map(({ attributes }) => attributes.input));
}

function describe(report: RotationReport, { raises, leaks }: Rotation): void {
  report.summary = raises.map(describeRaise).join("\n");
  report.rotated = raises.map(({ thing: { name, kind }, from, to, leaves }) => {
    return { name, kind, from, to, oldStillWorks: leaves !== undefined };
  });
  if (leaks.size === 0) return;
  report.reach = [...leaks].map(([name, { way }]) => `${name} ${way}`);
  report.exposed = unique([...leaks.values()].flatMap(({ through }) => through));
}

/** Someone who is new in the file may be an old holder under another name. */
function refuseRenamed(name: string, { entries }: Subject, { state }: Rotation): void {
  const inFile = new Set(entries.map((each) => each.name));
  const left = recordedIn(state, ["token"]).flatMap((each) =>
    each.name && !inFile.has(each.name) ? each.name : [],
  );
  if (left.length === 0) return;
  throw new InputError(
    `${name} is not deployed. These are, and have left the file: ${someOf(left)}. After a rename, give the old name.`,
  );
}

/** The command that goes on from where a stack's rotation stopped. */
function commandFor(
  { names = [], kinds = [], all, revoke, resume }: RotateRequest,
  { stack, fileWritten }: RotationReport,
  known: string[],
): string[] {
  const flags = [
    all && "all",
    ...kinds,
    revoke && "revoke",
    fileWritten || resume ? "resume" : "apply",
  ];
  const here = names.filter((name) => known.includes(name));
  return ["rotate", stack, ...here, ...flags.flatMap((flag) => (flag ? `--${flag}` : []))];
}

/** `refusal` is why the stack cannot be worked on at all. */
export function rotationTask(
  { context, request, hold, shared, edits, kills, found }: Together,
  subject: Subject,
  refusal?: Error,
): Task<RotationReport> {
  const { project, ref, named } = subject;
  const report: RotationReport = {
    stack: ref.name,
    rotated: [],
    fileWritten: false,
    applied: false,
  };
  const target = fileTarget(context, project, ref, shared);
  const applies = request.apply || request.resume;
  const known = named.flatMap(namesOf);
  let rotation: Rotation | undefined;

  /** Resolves to nothing if another run has changed the versions, so that all must be decided again. */
  const planWithTerraform = async (decided: Rotation): Promise<PlannedRotation | undefined> => {
    const attempt = holdings();
    hold(attempt.release);
    const planned = await planRotation(context, subject, decided, report, attempt.hold).catch(
      (error: Error) => error,
    );
    // Terraform plans under the state's lock, and whoever held that first may have raised a version.
    if (planned instanceof Error || planned.surprising) {
      const now = await target.readState().catch(() => decided.state);
      if (versionsIn(now) !== versionsIn(decided.state)) return void (await attempt.release());
    }
    if (planned instanceof Error) throw planned;
    return planned;
  };

  const plan = async (): Promise<() => Promise<void>> => {
    if (refusal) throw refusal;
    const {
      rotation: decided,
      unreachable,
      ...seen
    } = await look(context, subject, request, target);
    const outsiders = [...decided.departed, ...decided.strays].map(({ name = "" }) => name);
    for (const names of [known, found]) names.push(...outsiders);
    describe(report, (rotation = decided));
    if (takesNothing(decided)) {
      if (unreachable && (named.length > 0 || request.all)) throw unreachable;
      if (named[0] && !request.all) refuseRenamed(named[0].name, subject, decided);
      if (named[0] && !isFleet(request))
        throw new InputError(`${named[0].name} is not deployed; ${target.deployAdvice}.`);
      report.skipped = unreachable
        ? `not seen, but neither the file nor the state has such a token. ${unreachable.message}`
        : "no such token is deployed";
      return async () => undefined;
    }

    report.unreachable = unreachable?.message;
    let planned: PlannedRotation | undefined;
    if (unreachable) planned = { execute: () => Promise.reject(unreachable) };
    else if (subject.killsFirst)
      planned = await planRevocation(context, subject, decided, report, seen);
    else if (applies && !(planned = await planWithTerraform(decided))) return plan();
    const batch = edits.add(
      decided.raises.map(({ thing, entry, to }) => ({
        numbers: numbersOf(ref, entry, VERSION_KEYS[thing.kind]),
        to,
      })),
    );
    return async () => {
      await batch.write();
      report.fileWritten = true;
      const kill = Promise.resolve(planned?.urgent?.());
      kills.push(kill);
      await Promise.allSettled([kill]);
      await within(SLOW_SECONDS, Promise.allSettled(kills));
      await allEnded([kill.then(planned?.execute), batch.refreshOutput()]);
    };
  };

  const prepare = async (): Promise<() => Promise<void>> => {
    const planning = plan();
    if (!subject.killsFirst || !isFleet(request)) return planning;
    const ready = await within(SLOW_SECONDS, planning);
    if (ready) return ready;
    report.pending = true;
    return async () => (await planning.finally(() => (report.pending = undefined)))();
  };

  /** Works out the command that finishes the job, also after the failures that trying again would not mend. */
  const conclude = (error?: unknown): void => {
    const thing = error ? rotation?.raises[0]?.thing : undefined;
    const remedy = thing && rotation?.revocable?.remedyFor(messageOf(error), thing);
    const blocked = remedy?.deploy || error instanceof PendingEdits;
    // A deploy from a stale checkout would take those back.
    const wanted = blocked && rotation && joinViews(target.wanted(), rotation.state);
    const stale = wanted ? staleNames(wanted) : [];
    if (stale.length > 0) report.behindOn = stale;
    const deploy =
      error instanceof StateLost
        ? keyturnCommand(project, "deploy", ref.name, "--clear-strays")
        : blocked && stale.length === 0 && keyturnCommand(project, "deploy", ref.name);
    const names = known.length > 0 ? known : (request.names ?? []);
    const again =
      !(deploy && report.fileWritten) &&
      keyturnCommand(project, ...commandFor(request, report, names));
    const steps = [report.first ?? remedy?.first, deploy, again].filter(Boolean);
    const isDone = report.applied || report.skipped || (applies && report.fileWritten && !error);
    const isAstray = error instanceof Elsewhere && !report.revoked;
    report.next = isDone || isAstray ? undefined : steps.join(" && ");
  };
  return { report, prepare, conclude };
}
