import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { unique } from "../../lib/core/names";
import type { Resources, Rotatable } from "../../lib/rotation/manifest";
import type { Context } from "../context";
import { kindOf } from "../kinds";
import type { Watch } from "../kinds/kind";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import type { StackRun } from "../terraform/stack-run";
import { addressesIn } from "../views";
import { foreignChanges } from "./own-changes";
import type { Rotation } from "./raises";

/** Other edits stand in the rotation's way, and only a deploy clears them. */
export class PendingEdits extends Error {
  constructor(changes: string) {
    super(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}

/** A step that keyturn takes through an API itself, in the form of Terraform's. */
export function deletionOf({ what }: { what: string }): PlannedChange {
  return { address: what, resource: what, type: what.split(" ")[0] ?? "", action: "delete" };
}

/** A rotation's changes: the raised resources, and nothing else. */
export class RotationPlan {
  /** Why it only revokes, and delivers nothing. */
  obstacle?: Error;
  private readonly own: Resources[];

  /** `raised` has the new versions. What the old ones left, such as a second account, is the rotation's too. */
  constructor(
    private readonly run: Pick<StackRun, "plan" | "apply">,
    private readonly rotation: Rotation,
    raised: Rotatable[],
    private readonly doomed: Watch["doomed"] = [],
  ) {
    const recorded = rotation.raises.flatMap(({ thing }) => thing.recorded);
    this.own = [
      ...[...raised, ...recorded].map(({ resources }) => resources),
      ...rotation.departed.map(({ resources }) => ({ issuer: resources.issuer })),
      ...rotation.target.areas().map(({ shared = [] }) => ({ issuer: shared })),
    ];
  }

  /** Returns what would change. `undeliverable` says why nothing can be delivered now. */
  async make(undeliverable?: string): Promise<PlannedChange[]> {
    const { raises, request, revocable, strays } = this.rotation;
    try {
      if (undeliverable) throw new Error(undeliverable);
      const edits = raises.flatMap(({ thing }) => kindOf(thing).hiddenEdit?.(thing) ?? []);
      if (edits.length > 0) throw new PendingEdits(edits.map((edit) => `  ${edit}`).join("\n"));
      return [...strays.map(deletionOf), ...(await this.plan())];
    } catch (error) {
      if (!request.revoke || !revocable) throw error;
      // A leaked credential must die even if its successor cannot be delivered yet.
      this.obstacle = error as Error;
      return [...strays, ...this.doomed].map(deletionOf);
    }
  }

  /** After a leak, what exposes others dies before any new credential exists, or its thief would read that. */
  async apply({ note, signal }: Pick<Context, "note" | "signal">): Promise<undefined> {
    const { departed, request, revocable, exposures, strays } = this.rotation;
    if (!request.revoke || !revocable) return void (await this.run.apply());
    const remove = (some: Watch["doomed"]) =>
      pMap(some, (each) => each.remove(), { concurrency: 16 });
    if (this.obstacle) return void (await remove([...strays, ...this.doomed]));

    const dangerous = new Set([...exposures.keys(), ...departed.map(({ name }) => name)]);
    const first = [...strays, ...this.doomed.filter(({ name }) => dangerous.has(name))];
    try {
      if (first.length > 0) {
        await remove(first);
        // A fixed wait: one refusal says nothing of another server, or of a token that the thief minted.
        note?.(`Revoked what could read tokens. New ones follow in ${revocable.cacheSeconds} s…`);
        await sleep(revocable.cacheSeconds * 1000, undefined, { signal });
      }
      await this.run.apply();
    } catch (error) {
      // If this fails too, the old tokens are not seen refused, and so are not called dead.
      await remove(this.doomed).catch(() => undefined);
      throw error;
    }
  }

  /** Plans the rotation's resources, and refuses whatever else Terraform would do on the way. */
  private async plan(): Promise<PlannedChange[]> {
    const { raises, request } = this.rotation;
    const targets = unique(this.own.flatMap(addressesIn));
    // Reading what is remade anyway would only make Terraform compare all of the state for drift.
    const skipRefresh =
      !request.revoke && !request.resume && raises.every(({ remakesAll }) => remakesAll);
    const saved = this.own.some(({ carriers }) => carriers);
    const changes = await this.run.plan({ targets, saved, skipRefresh });
    const foreign = foreignChanges(changes, this.own);
    if (foreign.length > 0) throw new PendingEdits(describeChanges(foreign));
    return changes;
  }
}
