import type { Area } from "../../lib/access/facts";
import { someOf } from "../clients/metadata";
import { foreignObjectsIn, refuseInUse } from "../dependents";
import { lagFinding } from "../inspect";
import type { Thing } from "../kinds/kind";
import type { Stray } from "../strays";
import type { Systems } from "../systems";
import type { Target } from "../target";
import type { PlannedChange } from "../terraform/plan-text";
import type { State } from "../terraform/state";
import { lagOf, recordedIn } from "../views";

/** The checks of a deploy that Terraform cannot make, or would word less well. */

export function refuseStale(things: Thing[], target: Target): void {
  const lines = things.filter(lagOf).map((thing) => {
    const { problem, remedy } = lagFinding(thing, target);
    return `\n  ${thing.name} ${problem}; ${remedy}`;
  });
  if (lines.length > 0) throw new Error(`The file is behind what is deployed:${lines.join("")}`);
}

export function refuseTaken(strays: Stray[]): void {
  const taken = strays.filter(({ ours, wanted }) => wanted && !ours).map(({ what }) => what);
  if (taken.length === 0) return;
  throw new Error(
    `keyturn did not make the ${someOf(taken)}, and will not overwrite it. Rename the user, adopt the account with adoptSecret, or move that away.`,
  );
}

/** Refuses a plan that would take others' things down with keyturn's. */
export async function refuseHarm(
  changes: PlannedChange[],
  state: State,
  systems: Systems,
  areas: Area[],
): Promise<void> {
  const doomed = new Set(
    changes
      .filter(({ action }) => action === "delete" || action === "replace")
      .map(({ resource }) => resource),
  );
  if (doomed.size === 0) return;
  await refuseInUse(
    recordedIn(state).filter(({ resources }) => doomed.has(resources.issuer[0] ?? "")),
    systems,
  );
  for (const { address, name } of state.objects("kubernetes_namespace_v1")) {
    const foreign = doomed.has(address)
      ? await foreignObjectsIn(name, state, systems, areas.length > 0)
      : [];
    if (foreign.length === 0) continue;
    throw new Error(
      `This would delete the namespace ${name}, with ${someOf(foreign)}. Move those, or keep it: in the stack's folder under cdktf.out, run terraform state rm ${address}.`,
    );
  }
}
