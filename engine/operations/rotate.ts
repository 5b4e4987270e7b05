import { entriesOf, selectStacks } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { reopened, VersionEdits } from "../config-edit";
import { placeIn } from "../context";
import type { Context } from "../context";
import { holdLocks } from "../locks";
import { prepareTasks } from "../operation";
import type { Operation } from "../operation";
import { sharedClients } from "../target";
import { readState } from "../terraform/backend";
import { recordedIn } from "../views";
import type { RotateRequest } from "./raises";
import { chooseSubjects, isFleet, namesOf, refuseUnknown, stacksFor } from "./rotation-choice";
import type { RotationReport } from "./rotation-report";
import { rotationTask } from "./rotation-task";

/** The stacks that the request leaves out, in whose file or local state one of the names has a token. */
async function othersWith(context: Context, project: Project, request: RotateRequest) {
  const [all, names] = [stacksFor(project, request), new Set(request.names)];
  const taken = new Set(selectStacks(all, request.stacks));
  const others = all.filter((each) => each.ref.kind === "access" && !taken.has(each));
  const holding = others.map(async ({ name, project, ref }) => {
    const holders = entriesOf(project.settings, ref).flatMap(namesOf);
    if (holders.some((each) => names.has(each))) return name;
    const location = stateLocation(project, name);
    if (location.type !== "local") return [];
    const state = await readState(context, location).catch(() => undefined);
    return state && recordedIn(state, ["token"]).some((each) => names.has(each.name ?? ""))
      ? name
      : [];
  });
  return (await Promise.all(holding)).flat();
}

/**
 * Works out the new versions and, to apply them, plans. `execute` writes the file, applies, and proves.
 * To revoke tokens it plans nothing: `execute` deletes their accounts, and then has Terraform reissue.
 */
export async function prepareRotation(
  given: Context,
  request: RotateRequest,
): Promise<Operation<RotationReport>> {
  if (request.stacks.length === 0) throw new InputError("Name a stack.");
  const isRoutine = !isFleet(request) && !request.revoke;
  const context = { lockSeconds: isRoutine ? 120 : undefined, ...given };
  const load = (file = openYaml(placeIn(context))) => {
    const project = projectFromYaml(file, placeIn(context));
    const subjects = chooseSubjects(project, request);
    return { file, project, subjects, edits: new VersionEdits(context, file) };
  };
  let loaded = load();
  const found: string[] = [];
  const operation = await prepareTasks(context, async (hold) => {
    const names = loaded.subjects.flatMap(({ ref, killsFirst }) => (killsFirst ? [] : ref.name));
    const hurries = names.length < loaded.subjects.length;
    const lacking = await holdLocks(context, names, hold, hurries ? 0 : undefined);
    // Whoever held a lock may have raised a version.
    const file = reopened(context, loaded.file);
    if (file !== loaded.file) loaded = load(file);
    const { edits, subjects } = loaded;
    const together = {
      context,
      request,
      hold,
      edits,
      found,
      kills: [],
      shared: sharedClients(context),
    };
    return subjects.map((each) => rotationTask(together, each, lacking.get(each.ref.name)));
  });
  const { reports } = operation;
  try {
    if (!reports.some(({ pending, error }) => pending ?? error))
      refuseUnknown(request, loaded.subjects, found);
    loaded.edits.check();
  } catch (error) {
    await operation.discard();
    throw error;
  }

  const execute = async (): Promise<RotationReport[]> => {
    await operation.execute();
    try {
      // A slow stack might have had it. A misspelt name must not pass for revoked.
      refuseUnknown(request, loaded.subjects, found);
    } catch (error) {
      if (reports.every(({ skipped }) => skipped)) throw error;
      for (const report of reports) report.error ??= messageOf(error);
    }
    const asksForSome = request.revoke && request.names?.length;
    const alsoOn = asksForSome ? await othersWith(context, loaded.project, request) : [];
    if (alsoOn.length > 0) for (const report of reports) report.alsoOn = alsoOn;
    return reports;
  };
  return { ...operation, execute };
}
