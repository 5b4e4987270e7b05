import type { StackRef } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import {
  configPath,
  openYaml,
  placeOf,
  projectFromYaml,
  shownPath,
} from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { withVersions } from "../../stacks/edit/edits";
import { readRecord } from "../../stacks/record/file";
import { refuseMovedState } from "../../stacks/record/update";
import { stateLocation } from "../../stacks/state/location";
import { ConfigEdit, refreshOutput, selectStack } from "../config-file";
import { itemsOf } from "../inventory";
import { locked } from "../locks";
import { Rotation } from "../rotate/apply";
import { subjectsOf } from "../rotate/as-deployed";
import {
  describeRaises,
  nextCommand,
  outcomeJson,
  versionChanges,
  whereThingsStand,
} from "../rotate/outcome";
import type { Outcome } from "../rotate/outcome";
import { raiseOf, raisesToApply, refuseDoubleStep, undeployedError } from "../rotate/raises";
import { namedItems, takesEveryToken } from "../rotate/selection";
import type { RotateOptions } from "../rotate/selection";
import { Declined, note, printJson } from "../terminal";
import { readState, State } from "../terraform/state";

async function deployedState(project: Project, ref: StackRef): Promise<State> {
  refuseMovedState(project);
  const state = await readState(project, stateLocation(project, ref.name));
  if (state.addresses.length === 0) throw undeployedError(ref.name, ref);
  return state;
}

/** Whoever only edits the file may have no way to the state, but after a leak it is worth a try. */
async function stateFor(project: Project, ref: StackRef, options: RotateOptions): Promise<State> {
  if (options.apply || options.resume) return deployedState(project, ref);
  if (!options.revoke) return new State("");
  return deployedState(project, ref).catch(() => {
    note(
      `The state of ${ref.name} cannot be read here, so this goes by the file alone. The command below checks it against what is deployed.`,
    );
    return new State("");
  });
}

async function raise(names: string[], options: RotateOptions, outcome: Outcome): Promise<void> {
  const file = openYaml(configPath());
  const project = projectFromYaml(file, configPath());
  const ref = selectStack(project, outcome.stack);
  const named = namedItems(project, ref, names, options);
  // A damaged record must stop this before the file is written.
  readRecord(project);
  const state = await stateFor(project, ref, options);
  const everyToken = takesEveryToken(ref, named, state, options);
  const items = everyToken ? itemsOf(project, ref) : named;
  const subjects = subjectsOf(project, ref, items, state);

  const applies = options.apply || options.resume;
  outcome.raises = applies
    ? raisesToApply(ref, subjects, options)
    : subjects.map((subject) => raiseOf(subject, options));
  const edit = new ConfigEdit(file, (text) => withVersions(text, versionChanges(outcome.raises)));
  if (applies) {
    if (!options.revoke && !options.resume) await refuseDoubleStep(project, ref, outcome.raises);
    const departed = everyToken
      ? state.addressesExcept(subjects.flatMap(({ addresses }) => addresses))
      : [];
    return new Rotation(edit, { state, departed, options }, outcome).run();
  }
  await edit.write();
  outcome.fileWritten = true;
  await refreshOutput();
  if (!options.json) console.log(describeRaises(outcome.raises));
}

export async function rotate(
  stack: string,
  names: string[],
  options: RotateOptions,
): Promise<void> {
  const outcome: Outcome = { stack, raises: [], fileWritten: false, applied: false };
  const error = await locked(placeOf(configPath()), encodeURIComponent(stack), () =>
    raise(names, options, outcome),
  ).catch((failure: unknown) => {
    const refused = failure instanceof InputError || failure instanceof Declined;
    if ((refused && !outcome.fileWritten) || failure instanceof TypeError) throw failure;
    return messageOf(failure);
  });

  const next = nextCommand(outcome, names, options);
  if (error) process.exitCode = 1;
  if (options.json) return printJson({ ok: !error, ...outcomeJson(outcome), error, next });
  if (error) note(error);
  console.log(whereThingsStand(outcome, shownPath(configPath())));
  if (outcome.behindOn)
    console.log(`The file is behind on ${outcome.behindOn.join(", ")}: pull first.`);
  if (next) console.log(`To finish: ${next}`);
}
