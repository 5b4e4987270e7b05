import { renameSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { stateConfiguration } from "../../stacks/state/backend";
import { backupOf } from "../../stacks/state/cut-short";
import type { StateLocation } from "../../stacks/state/location";
import type { Context } from "../context";
import { readState, withBackend } from "./backend";
import type { State } from "./state";

/** Each step here may have been done already, by a run that was killed. */

type Environment = Pick<Context, "env">;

const serialOf = ({ text }: State): number => (JSON.parse(text) as { serial: number }).serial;

/** Not by lineage: a backend gives the first state that it is sent a new one. */
function holdSame(...states: [State, State]): boolean {
  const [a, b] = states.map((state) => [
    state.outputs,
    new Map(state.addresses.map((address) => [address, state.at(address)])),
  ]);
  return isDeepStrictEqual(a, b);
}

/** The lock's id, if a push from this machine left it. No other migration runs here meanwhile. */
function abandonedLock({ message }: Error): string | undefined {
  const [, id, host] = /ID: +(\S+)[^]*Operation: +state-push\s+Who: +.*@(\S+)/.exec(message) ?? [];
  return host === hostname() ? id : undefined;
}

function push(
  context: Environment,
  configuration: object,
  state: State,
  flags: string[],
): Promise<string> {
  // Terraform skips a push that changes nothing, and a change of encryption alone is such a one.
  const newer = JSON.stringify({ ...JSON.parse(state.text), serial: serialOf(state) + 1 });
  return withBackend(context, configuration, (run, terraform) => {
    const attempt = (): Promise<string> => run(["push", ...flags, "-"], newer);
    return attempt().catch(async (error: Error) => {
      const id = abandonedLock(error);
      if (!id) throw error;
      await terraform(["force-unlock", "-force", id]);
      return attempt();
    });
  });
}

/** Beside the file and then over it, since a kill would cut Terraform's own write short. */
async function replaceFile(context: Environment, to: StateLocation, state: State): Promise<void> {
  const path = `${to.place}.new`;
  rmSync(path, { force: true });
  await push(context, stateConfiguration({ ...to, config: { path } }), state, ["-force"]);
  renameSync(path, to.place);
}

/** Copies a state, and reads it back. Resolves to whether there was anything to copy. */
export async function copyState(
  context: Environment,
  { stack, from, to }: { stack: string; from: StateLocation; to: StateLocation },
): Promise<boolean> {
  const refusal = (fault: string): Error =>
    new Error(`${to.place} ${fault}; ${stack} stays where it was.`);
  const inPlace = from.place === to.place;
  const change = to.encrypted ? "starting" : "ending";
  // In place, this reads the state whether or not it has been converted.
  const configuration = stateConfiguration(to, inPlace ? change : undefined);
  const state = await (inPlace
    ? readState(context, { ...to, encrypted: true }, configuration)
    : readState(context, from));
  // What a destroy leaves must be converted too, or it could not be read any more.
  if (inPlace ? !state.lineage : state.isEmpty) return false;

  const there = inPlace ? state : await readState(context, to);
  const copied = holdSame(there, state);
  const isOlder = there.lineage === state.lineage && serialOf(there) < serialOf(state);
  if (!copied && !isOlder && !there.isEmpty)
    throw refusal("already holds another state, or a newer one: delete that if nobody needs it");
  // Also what is there already, since only a push finds a lock that was left behind.
  const next = copied ? there : state;
  if (to.type === "local") await replaceFile(context, to, next);
  else await push(context, configuration, next, there.isEmpty ? ["-force"] : []);

  if (!holdSame(await readState(context, to), state))
    throw refusal("does not hold what was written to it");
  if (inPlace && to.type === "local") rmSync(backupOf(to.place), { force: true });
  return true;
}
