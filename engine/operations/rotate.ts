import { VERSION_KEYS } from "../../lib/rotation/manifest";
import { entriesOf, prerequisitesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import type { FileEntry, StackRef } from "../../stacks/catalog";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import { InputError, messageOf } from "../../stacks/config/errors";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { numbersOf } from "../../stacks/config/rotations";
import type { YamlFile } from "../../stacks/config/yaml-file";
import { withVersions } from "../../stacks/edit/versions";
import { addStackFor } from "../../stacks/partial-stacks";
import { readRecord } from "../../stacks/record/file";
import { refuseMovedState } from "../../stacks/record/update";
import { ConfigEdit, refreshOutput } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { kindOf } from "../kinds";
import type { Raise } from "../kinds/kind";
import { holdLocks } from "../locks";
import { Obstacle, prepareTasks } from "../operation";
import type { Hold, Operation, Task } from "../operation";
import { fileTarget } from "../target";
import type { Target } from "../target";
import { StackRun } from "../terraform/stack-run";
import { State } from "../terraform/state";
import { joinViews, staleNames } from "../views";
import { chosenKinds, exposing, namedEntries, raiseOf, readyToApply } from "./raises";
import type { RotateRequest } from "./raises";
import { confirmArrival, raisedIn, refuseDoubleStep, scopeOf } from "./rotation";
import type { Rotation, RotationReport } from "./rotation";
import { PendingEdits, RotationPlan } from "./rotation-plan";

function describeRaise({ thing: { name, kind }, from, to, leaves }: Raise): string {
  const caveat = leaves ? ` (${leaves} until the next raise; after a leak, use --revoke)` : "";
  return `${name}: ${VERSION_KEYS[kind]} ${from} → ${to}${caveat}`;
}

/** One stack's part in a rotation. */
class RotationTask implements Task<RotationReport> {
  readonly report: RotationReport;
  readonly needs: string[];
  private readonly target: Target;
  private readonly applies: boolean;
  private state = new State();
  /** Whether pending changes stood in the way, which only a deploy clears. */
  private deployFirst = false;

  constructor(
    private readonly context: Context,
    private readonly request: RotateRequest,
    private readonly source: { file: YamlFile; project: Project; ref: StackRef; hold: Hold },
  ) {
    const { project, ref } = source;
    this.report = { stack: ref.name, rotated: [], fileWritten: false, applied: false };
    this.needs = prerequisitesOf(ref);
    this.target = fileTarget(context, project, ref);
    this.applies = !!(request.apply || request.resume);
  }

  async prepare(): Promise<() => Promise<void>> {
    const { context, report } = this;
    const { file, project, ref } = this.source;
    const entries = entriesOf(project.settings, ref);
    const rotation = await this.decide(entries);
    const { raises } = rotation;
    report.summary = raises.map(describeRaise).join("\n");
    report.rotated = raises.map(({ thing: { name, kind }, from, to, leaves }) => ({
      name,
      kind,
      from,
      to,
      oldStillWorks: !!leaves,
    }));

    const byName = new Map(entries.map((entry) => [entry.name, entry]));
    const changes = raises.map(({ thing: { name, kind }, to }) => ({
      numbers: numbersOf(ref, byName.get(name) as FileEntry, VERSION_KEYS[kind]),
      to,
    }));
    const edit = new ConfigEdit(context, file, (text) => withVersions(text, changes));
    const apply = this.applies
      ? await this.advising(rotation, () => this.plan(rotation, edit.project))
      : undefined;
    return async () => {
      await edit.write();
      report.fileWritten = true;
      const steps = [apply && this.advising(rotation, apply), refreshOutput(context)];
      for (const step of await Promise.allSettled(steps))
        if (step.status === "rejected") throw step.reason;
    };
  }

  /** Sets the command that finishes the job. */
  conclude(): RotationReport {
    const { report, request } = this;
    const { project, ref } = this.source;
    const deploy = this.deployFirst ? deployCommand(project, ref) : undefined;
    const flags = [request.all && "all", ...(request.kinds ?? []), request.revoke && "revoke"];
    const how = report.fileWritten || request.resume ? "resume" : "apply";
    const options = [...flags, how].flatMap((flag) => (flag ? `--${flag}` : []));
    const again = keyturnCommand(project, "rotate", ref.name, ...(request.names ?? []), ...options);
    const steps = [report.first, deploy, deploy && report.fileWritten ? undefined : again];
    report.next = report.applied ? undefined : steps.filter(Boolean).join(" && ");
    return report;
  }

  /** It goes by what is deployed: the file may have been edited since, above all after a leak. */
  private async decide(entries: FileEntry[]): Promise<Rotation> {
    const { target, request } = this;
    const named = namedEntries(target.name, entries, request);
    const kinds = chosenKinds(target.name, named, request);
    const state = (this.state = await this.readState());
    const thingsOf = (some: FileEntry[]) => {
      const names = new Set(some.map(({ name }) => name));
      const { things, departed } = joinViews(target.wanted(names), state);
      const revocable = departed.filter((each) => kindOf(each).revocable);
      return {
        things: things.filter(({ kind, name }) => kinds.includes(kind) && names.has(name)),
        departed: revocable,
      };
    };
    const asked = thingsOf(named);
    const takesAll = request.revoke && (request.all || exposing(asked.things, target).length > 0);
    const { things, departed } = !takesAll
      ? { ...asked, departed: [] }
      : named.length === entries.length
        ? asked
        : thingsOf(entries);
    const deploy = deployCommand(this.source.project, this.source.ref);
    const ready = this.applies ? readyToApply(things, request, deploy) : things;
    return { target, request, raises: ready.map((thing) => raiseOf(thing, request)), departed };
  }

  /** Whoever only edits the file may have no way to the state, but after a leak it is worth a try. */
  private async readState(): Promise<State> {
    const { project, ref } = this.source;
    // A damaged record must stop this before the file is written.
    readRecord(project);
    if (!this.applies && !this.request.revoke) return new State();
    try {
      refuseMovedState(project);
      const state = await this.target.readState();
      if (!state.isEmpty) return state;
      throw new InputError(`${ref.name} is not deployed; run "${deployCommand(project, ref)}".`);
    } catch (error) {
      if (this.applies) throw error;
      this.context.note?.(
        `The state of ${ref.name} cannot be read here, so this goes by the file alone. The command below checks it against what is deployed.`,
      );
      return new State();
    }
  }

  /** Plans with the new versions. Resolves to the work that applies the plan, and sees its result. */
  private async plan(rotation: Rotation, edited: Project): Promise<() => Promise<void>> {
    const { context, report, target } = this;
    const { raises, departed, request } = rotation;
    await refuseDoubleStep(rotation);
    const revocable = raises.map(({ thing }) => kindOf(thing).revocable).find(Boolean);
    const watch = await revocable?.watch(raises, departed, target);
    const [ref] = selectStacks(stacksOf(edited.settings), [target.name]) as [StackRef];
    const names = new Set(raises.map(({ thing }) => thing.name));
    const run = new StackRun(context, edited, this.source.hold, (app) =>
      addStackFor(app, edited, ref, names),
    );
    const raised = raisedIn(run, raises);
    const plan = new RotationPlan(run, scopeOf(rotation, raised, watch));
    report.changes = await plan.make();
    report.obstacle = plan.obstacle?.message;

    return async () => {
      const unapplied = await plan.apply(context).then(
        () => undefined,
        (error: Error) => error,
      );
      const failure = unapplied ?? plan.obstacle;
      // After a failed apply, only a token that is seen refused counts as revoked.
      if (watch && (!unapplied || (request.revoke && watch.knowsAll))) {
        context.note?.("The file is written. Waiting for the API server to refuse the old tokens…");
        report.oldTokensRefused = await watch
          .oldRefused()
          .catch((error: unknown) => Promise.reject(failure ?? error));
        report.revoked = !!report.oldTokensRefused || request.revoke;
      }
      if (failure) throw failure;
      await (watch?.newAccepted() ?? confirmArrival(target, raised));
      report.applied = true;
    };
  }

  /** Notes what to do about the failures that trying again would not mend. */
  private advising<T>({ raises }: Rotation, work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) => {
      const thing = raises[0]?.thing;
      const remedy = thing && kindOf(thing).revocable?.remedyFor(messageOf(error), thing);
      if (remedy === "deploy" || error instanceof PendingEdits) {
        // A deploy from a stale checkout would take those back.
        const stale = staleNames(joinViews(this.target.wanted(), this.state));
        if (stale.length > 0) this.report.behindOn = stale;
        else this.deployFirst = true;
      }
      throw typeof remedy === "object" && !(error instanceof Obstacle)
        ? new Obstacle(messageOf(error), remedy.first)
        : error;
    });
  }
}

/** Works out the new versions and, to apply them, plans. `execute` writes the file, applies, and proves. */
export async function prepareRotation(
  context: Context,
  request: RotateRequest,
): Promise<Operation<RotationReport>> {
  if (request.stacks.length === 0) throw new InputError("Name a stack.");
  let tasks: RotationTask[] = [];
  const operation = await prepareTasks(context, async (hold) => {
    await holdLocks(context, request.stacks, hold);
    const file = openYaml(placeIn(context));
    const project = projectFromYaml(file, placeIn(context));
    const refs = selectStacks(stacksOf(project.settings), request.stacks);
    return (tasks = refs.map(
      (ref) => new RotationTask(context, request, { file, project, ref, hold }),
    ));
  });
  const conclude = (): RotationReport[] => tasks.map((task) => task.conclude());
  return { ...operation, reports: conclude(), execute: () => operation.execute().then(conclude) };
}
