import { unique } from "../../lib/core/names";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import { entriesOf, prerequisitesOf, selectStacks, stacksOf } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import { InputError, messageOf } from "../../stacks/config/errors";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { numbersOf } from "../../stacks/config/rotations";
import type { YamlFile } from "../../stacks/config/yaml-file";
import { withVersions } from "../../stacks/edit/versions";
import { readRecord } from "../../stacks/record/file";
import { withRecordedState } from "../../stacks/record/fragment";
import { refuseMovedState } from "../../stacks/record/update";
import { ConfigEdit, refreshOutput } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { confirmIdentity, Elsewhere } from "../identity";
import { holdLocks } from "../locks";
import { holdings, prepareTasks } from "../operation";
import type { Hold, Operation, Task } from "../operation";
import { fileTarget } from "../target";
import { State } from "../terraform/state";
import { joinViews, staleNames } from "../views";
import { decide, describeRaise } from "./raises";
import type { Deployed, RotateRequest, Rotation } from "./raises";
import { planRotation } from "./rotation";
import type { RotationReport } from "./rotation";
import { PendingEdits } from "./rotation-plan";

/** The command that goes on from where a rotation stopped. */
function commandFor(request: RotateRequest, { stack, fileWritten }: RotationReport): string[] {
  const { names = [], kinds = [], all, revoke, resume } = request;
  const flags = [
    all && "all",
    ...kinds,
    revoke && "revoke",
    fileWritten || resume ? "resume" : "apply",
  ];
  return ["rotate", stack, ...names, ...flags.flatMap((flag) => (flag ? `--${flag}` : []))];
}

function versionsIn(state: State): string {
  const anchors = state.instances<{ input?: unknown }>("terraform_data");
  return JSON.stringify(anchors.map(({ attributes }) => attributes.input));
}

function rotationTask(
  context: Context,
  request: RotateRequest,
  { file, project, ref, hold }: { file: YamlFile; project: Project; ref: StackRef; hold: Hold },
): Task<RotationReport> {
  const report: RotationReport = {
    stack: ref.name,
    rotated: [],
    fileWritten: false,
    applied: false,
  };
  // A leak must not wait for an edit of `name` or `state` to be sorted out.
  const record = request.revoke ? readRecord(project)[ref.name] : undefined;
  const asDeployed = (edited: Project): Project =>
    record ? withRecordedState(edited, record) : edited;
  const target = fileTarget(context, asDeployed(project), ref);
  const applies = request.apply || request.resume;
  let rotation: Rotation | undefined;

  /** Whoever only edits the file may have no way to what is deployed, but after a leak it is worth a try. */
  const look = async (): Promise<Deployed> => {
    let state = new State();
    try {
      if (!applies && !request.revoke) return { state };
      if (!request.revoke) refuseMovedState(project);
      const found = await target.readState();
      if (found.isEmpty)
        throw new InputError(
          `${ref.name} is not deployed, as far as this state knows; ${request.revoke ? `run this where it was deployed. If its state is lost, ${target.clearAdvice} --clear-strays, which replaces every token` : target.deployAdvice}.`,
        );
      state = found;
      const systems = target.connect();
      await confirmIdentity(target, state, systems, request.revoke ? ["vault", "name"] : ["vault"]);
      return { state, systems };
    } catch (error) {
      if (applies || error instanceof Elsewhere) throw error;
      context.note?.(
        `The ${state.isEmpty ? "state" : "cluster"} of ${ref.name} cannot be read here, so this goes by ${state.isEmpty ? "the file alone" : "the file and the state"}. The command below checks it against what is deployed.`,
      );
      return { state };
    }
  };

  const prepare = async (): Promise<() => Promise<void>> => {
    const { raises, leaks, state } = (rotation = await decide(
      target,
      entriesOf(project.settings, ref),
      request,
      look,
    ));
    report.summary = raises.map(describeRaise).join("\n");
    report.rotated = raises.map(({ thing: { name, kind }, from, to, leaves }) => {
      return { name, kind, from, to, oldStillWorks: leaves !== undefined };
    });
    const leaked = [...leaks];
    if (leaked.length > 0) {
      report.reach = leaked.map(([name, { way }]) => `${name} ${way}`);
      report.exposed = unique(leaked.flatMap(([, { through }]) => through));
    }
    const changes = raises.map(({ thing, entry, to }) => ({
      numbers: numbersOf(ref, entry, VERSION_KEYS[thing.kind]),
      to,
    }));
    const edit = new ConfigEdit(context, file, (text) => withVersions(text, changes));

    const attempt = holdings();
    hold(attempt.release);
    const planned = applies
      ? await planRotation(context, asDeployed(edit.project), rotation, report, attempt.hold).catch(
          (error: Error) => error,
        )
      : undefined;
    // Terraform plans under the state's lock, and whoever held that first may have raised a version.
    if (planned instanceof Error || planned?.surprising) {
      const now = await target.readState().catch(() => state);
      if (versionsIn(now) !== versionsIn(state)) return attempt.release().then(prepare);
    }
    if (planned instanceof Error) throw planned;
    return async () => {
      await edit.write();
      report.fileWritten = true;
      const steps = await Promise.allSettled([planned?.execute(), refreshOutput(context)]);
      for (const step of steps) if (step.status === "rejected") throw step.reason;
    };
  };

  /** Works out the command that finishes the job, also after the failures that trying again would not mend. */
  const conclude = (error?: unknown): void => {
    const thing = error ? rotation?.raises[0]?.thing : undefined;
    const remedy = thing && rotation?.revocable?.remedyFor(messageOf(error), thing);
    const blocked = remedy?.deploy || error instanceof PendingEdits;
    // A deploy from a stale checkout would take those back.
    const stale = blocked && rotation ? staleNames(joinViews(target.wanted(), rotation.state)) : [];
    if (stale.length > 0) report.behindOn = stale;
    const deploy = blocked && stale.length === 0 && deployCommand(project, ref);
    const again =
      !(deploy && report.fileWritten) && keyturnCommand(project, ...commandFor(request, report));
    const steps = [report.first ?? remedy?.first, deploy, again].filter(Boolean);
    const isDone = report.applied || (applies && report.fileWritten && !error);
    report.next = isDone || error instanceof Elsewhere ? undefined : steps.join(" && ");
  };
  return { report, needs: prerequisitesOf(ref), prepare, conclude };
}

/** Works out the new versions and, to apply them, plans. `execute` writes the file, applies, and proves. */
export function prepareRotation(
  context: Context,
  request: RotateRequest,
): Promise<Operation<RotationReport>> {
  return prepareTasks(context, async (hold) => {
    if (request.stacks.length === 0) throw new InputError("Name a stack.");
    await holdLocks(context, request.stacks, hold);
    const file = openYaml(placeIn(context));
    const project = projectFromYaml(file, placeIn(context));
    // A damaged record must stop this before the file is written.
    readRecord(project);
    const refs = selectStacks(stacksOf(project.settings), request.stacks);
    return refs.map((ref) => rotationTask(context, request, { file, project, ref, hold }));
  });
}
