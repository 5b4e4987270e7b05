import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../stacks/config/errors";
import { shownPath } from "../../stacks/config/project";
import { stateConfiguration } from "../../stacks/state/backend";
import { backupOf, cutShortFault } from "../../stacks/state/cut-short";
import type { StateLocation } from "../../stacks/state/location";
import { inTurn } from "../concurrency";
import type { Context } from "../context";
import { holding } from "../operation";
import { whenFree } from "./busy";
import { scratchFolder, terraform } from "./run";
import { State } from "./state";

export type StateCommand = (args: string[], input?: string) => Promise<string>;

/** Runs `terraform state …` commands on the backend in a configuration, with no provider installed. */
export function withBackend<T>(
  context: Pick<Context, "env">,
  configuration: object,
  work: (state: StateCommand, other: StateCommand) => Promise<T>,
): Promise<T> {
  return holding(async (hold) => {
    const dir = scratchFolder(tmpdir(), hold);
    const env = { ...context.env, TF_DATA_DIR: join(dir, ".terraform") };
    writeFileSync(join(dir, "main.tf.json"), JSON.stringify(configuration));
    mkdirSync(join(dir, "no-plugins"));
    await terraform(["init", "-plugin-dir=no-plugins"], { dir, env, timeoutSeconds: 60 }).catch(
      (error: Error) => {
        // By then the backend is ready; only the providers that the state names are missing.
        if (!/Failed to query available provider packages/.test(error.message)) throw error;
      },
    );
    const run: StateCommand = (args, input) => terraform(args, { dir, env, input });
    return work((args, input) => run(["state", ...args], input), run);
  });
}

function readStateFile(path: string): State {
  const text = readFileSync(path, "utf8");
  try {
    if (text !== "" || !existsSync(backupOf(path))) return new State(text);
  } catch {
    // The parser's message would quote the state.
  }
  throw new Error(cutShortFault(shownPath(path)));
}

export async function readState(
  context: Pick<Context, "env">,
  location: StateLocation,
  configuration = stateConfiguration(location),
): Promise<State> {
  if (location.type === "local") {
    if (!existsSync(location.place)) return new State();
    const state = readStateFile(location.place);
    if (!location.encrypted) return state;
  }
  const pull = () => withBackend(context, configuration, (state) => state(["pull"]));
  return new State(await inTurn(context, () => whenFree(pull)));
}

/** Local state is in one checkout only, so elsewhere its absence does not mean that nothing is deployed. */
export function requireState(stack: string, { type, place }: StateLocation): void {
  if (type !== "local" || existsSync(place)) return;
  throw new InputError(
    `${stack} has no state at ${shownPath(place)}. Run this where it was deployed or, if it never was, add --undeployed.`,
  );
}
