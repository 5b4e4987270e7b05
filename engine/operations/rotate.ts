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
import { refuseMovedState } from "../../stacks/record/update";
import { ConfigEdit, refreshOutput } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { holdLocks } from "../locks";
import { prepareTasks } from "../operation";
import type { Hold, Operation, Task } from "../operation";
import { fileTarget } from "../target";
import { State } from "../terraform/state";
import { joinViews, staleNames } from "../views";
import { decide, describeRaise } from "./raises";
import type { RotateRequest, Rotation } from "./raises";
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
  const target = fileTarget(context, project, ref);
  const applies = request.apply || request.resume;
  let rotation: Rotation | undefined;

  /** Whoever only edits the file may have no way to the state, but after a leak it is worth a try. */
  const readState = async (): Promise<State> => {
    try {
      if (!applies && !request.revoke) return new State();
      refuseMovedState(project);
      const state = await target.readState();
      if (!state.isEmpty) return state;
      throw new InputError(`${ref.name} is not deployed; ${target.deployAdvice}.`);
    } catch (error) {
      if (applies) throw error;
      context.note?.(
        `The state of ${ref.name} cannot be read here, so this goes by the file alone. The command below checks it against what is deployed.`,
      );
      return new State();
    }
  };

  const prepare = async (): Promise<() => Promise<void>> => {
    const { raises } = (rotation = await decide(
      target,
      entriesOf(project.settings, ref),
      request,
      readState,
    ));
    report.summary = raises.map(describeRaise).join("\n");
    report.rotated = raises.map(({ thing: { name, kind }, from, to, leaves }) => {
      return { name, kind, from, to, oldStillWorks: leaves !== undefined };
    });
    const changes = raises.map(({ thing, entry, to }) => ({
      numbers: numbersOf(ref, entry, VERSION_KEYS[thing.kind]),
      to,
    }));
    const edit = new ConfigEdit(context, file, (text) => withVersions(text, changes));
    const apply = applies
      ? await planRotation(context, edit.project, rotation, report, hold)
      : undefined;
    return async () => {
      await edit.write();
      report.fileWritten = true;
      const steps = await Promise.allSettled([apply?.(), refreshOutput(context)]);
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
    report.next = report.applied ? undefined : steps.join(" && ");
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
