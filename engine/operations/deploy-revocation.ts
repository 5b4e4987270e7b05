import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { Context } from "../context";
import { kindOf } from "../kinds";
import { ACCOUNT } from "../kinds/token/recorded";
import type { Systems } from "../systems";
import type { Target } from "../target";
import type { PlannedChange } from "../terraform/plan-text";
import { isOfType } from "../terraform/state";
import type { State } from "../terraform/state";
import { recordedIn } from "../views";

/**
 * A deploy that replaces every token may be the end of a revocation. If one of the old ones can read the
 * others, this resolves to a first step: it deletes those accounts, and waits until they are forgotten.
 */
export async function revocationIn(
  { note, signal }: Context,
  target: Target,
  changes: PlannedChange[],
  { state, systems }: { state: State; systems: Systems },
): Promise<(() => Promise<void>) | undefined> {
  const { revocable } = kindOf({ kind: "token" });
  const accounts = changes.filter(({ type }) => type === ACCOUNT);
  const doing = (...actions: string[]): string[] =>
    accounts.flatMap(({ action, resource }) => (actions.includes(action) ? resource : []));
  const ending = new Set(doing("delete", "replace"));
  if (!revocable || ending.size === 0 || doing("create", "replace").length === 0) return undefined;
  // An account that has gone already is planned as a creation.
  const remade = new Set([...ending, ...doing("create")]);
  const holders = recordedIn(state, ["token"]);
  const keepsOne = holders.some(({ resources }) =>
    resources.issuer.some((address) => isOfType(address, ACCOUNT) && !remade.has(address)),
  );
  if (keepsOne) return undefined;

  const exposures = await pMap(holders, (each) =>
    revocable.exposure({ recorded: [each], strays: [] }, systems),
  );
  const departed = holders.filter((_, index) => exposures[index]);
  if (departed.length === 0) return undefined;
  const watch = await revocable.watch(
    { raises: [], departed, strays: [] },
    target,
    systems,
    signal,
  );
  return async () => {
    await pMap(watch.doomed, (each) => each.remove(), { concurrency: 16 });
    await watch.confirmGone();
    note?.(
      `${target.name}: revoked what could read tokens. New ones follow in ${revocable.cacheSeconds} s…`,
    );
    await sleep(revocable.cacheSeconds * 1000, undefined, { signal });
  };
}
