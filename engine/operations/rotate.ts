import { entriesOf, selectStacks } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import { openYaml, projectFromYaml } from "../../stacks/config/project";
import { usablePartOf } from "../../stacks/config/usable";
import type { Usable } from "../../stacks/config/usable";
import type { YamlFile } from "../../stacks/config/yaml-file";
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
async function othersWith(context: Context, usable: Usable, request: RotateRequest) {
  const [all, names] = [stacksFor(usable, request), new Set(request.names)];
  const taken = new Set(selectStacks(all, request.stacks));
  const others = all.filter(
    (each) => each.ref.kind === "access" && !each.fault && !taken.has(each),
  );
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
  const read = (file: YamlFile): Usable =>
    request.revoke && (request.apply || request.resume)
      ? usablePartOf(file, placeIn(context))
      : { project: projectFromYaml(file, placeIn(context)) };
  const load = (file = openYaml(placeIn(context))) => {
    const usable = read(file);
    const subjects = chooseSubjects(usable, request);
    return { file, usable, subjects, edits: new VersionEdits(context, file, read) };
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
    return subjects.map((each) =>
      rotationTask(together, each, each.fault ?? lacking.get(each.ref.name)),
    );
  });
  const { reports } = operation;
  /** A name that is misspelt, or has no token, must not pass for revoked. A slow stack may yet have it. */
  const refuseIdle = (): void => {
    if (reports.some(({ pending, error }) => pending ?? error)) return;
    refuseUnknown(request, loaded.subjects, found);
    if (reports.every(({ skipped }) => skipped))
      throw new InputError(
        "None of these stacks has such a token deployed, so nothing is revoked.",
      );
  };
  try {
    refuseIdle();
    loaded.edits.check();
  } catch (error) {
    await operation.discard();
    throw error;
  }

  const execute = async (): Promise<RotationReport[]> => {
    await operation.execute();
    try {
      refuseIdle();
    } catch (error) {
      if (reports.every(({ skipped }) => skipped)) throw error;
      for (const report of reports) report.error ??= messageOf(error);
    }
    const asksForSome = request.revoke && !request.resume && request.names?.length;
    const alsoOn = asksForSome ? await othersWith(context, loaded.usable, request) : [];
    if (alsoOn.length > 0) for (const report of reports) report.alsoOn = alsoOn;
    return reports;
  };
  return { ...operation, execute };
}
