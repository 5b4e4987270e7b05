import pMap from "p-map";
import { selectStacks, stacksOf } from "../../stacks/catalog";
import { keyturnCommand } from "../../stacks/command-lines";
import { loadProject } from "../../stacks/config/project";
import { compareWithRecord, refuseMovedState } from "../../stacks/record/update";
import { appTargets } from "../app-target";
import { progress } from "../concurrency";
import { placeIn } from "../context";
import type { Context } from "../context";
import { fileTarget, sharedClients } from "../target";
import type { Target } from "../target";

export interface SurveyRequest {
  /**
   * The stacks to look at.
   * @default - all
   */
  readonly stacks?: string[];
  /**
   * The output folder of your own cdktf app, such as `cdktf.out`.
   * @default - the stacks of the configuration
   */
  readonly app?: string;
}

/** Looks at each stack, a few at a time. `ofVanished` is for one that has left the file, and lives on. */
export async function survey<T>(
  context: Context,
  { stacks, app }: SurveyRequest,
  look: (target: Target) => Promise<T[]>,
  ofVanished: (stack: string, remedy: string) => T,
): Promise<T[]> {
  type Subject = { name: string; look(): Promise<T[]> | T[] };
  const of = (target: Target): Subject => ({ name: target.name, look: () => look(target) });
  const inFile = (): Subject[] => {
    const project = loadProject(placeIn(context));
    refuseMovedState(project);
    const shared = sharedClients(context);
    const vanished = compareWithRecord(project).vanished.map((name) => ({
      name,
      look: () => [ofVanished(name, `run ${keyturnCommand(project, "remove", name)}`)],
    }));
    return [
      ...stacksOf(project.settings).map((ref) => of(fileTarget(context, project, ref, shared))),
      ...vanished,
    ];
  };
  const subjects = selectStacks(
    app === undefined ? inFile() : appTargets(context, app).map(of),
    stacks,
  );
  const count = progress(context, subjects.length);
  const counted = async (subject: Subject): Promise<T[]> => {
    const found = await subject.look();
    count("Stacks");
    return found;
  };
  return (await pMap(subjects, counted, { concurrency: 16 })).flat();
}
