import { setTimeout as sleep } from "node:timers/promises";
import { unique } from "../../lib/core/names";
import type { Resources, Rotatable } from "../../lib/rotation/manifest";
import type { Context } from "../context";
import { kindOf } from "../kinds";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import type { StackRun } from "../terraform/stack-run";
import { addressesIn } from "../views";
import { foreignChanges } from "./own-changes";
import { exposing } from "./raises";
import type { Rotation } from "./raises";

/** Other edits stand in the rotation's way, and only a deploy clears them. */
export class PendingEdits extends Error {
  constructor(changes: string) {
    super(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}

const issuersOf = ({ issuer }: Resources): Resources => ({ issuer });

/** Terraform's part of a rotation: the raised resources, and nothing else. */
export class RotationPlan {
  /** Why the plan only revokes, and delivers nothing. */
  obstacle?: Error;
  private own: Resources[];

  /** `raised` has the new versions. What the old ones left, such as a second account, is the rotation's too. */
  constructor(
    private readonly run: Pick<StackRun, "plan" | "apply">,
    private readonly rotation: Rotation,
    raised: Rotatable[],
  ) {
    const recorded = rotation.raises.flatMap(({ thing }) => thing.recorded);
    this.own = [
      ...[...raised, ...recorded].map(({ resources }) => resources),
      ...rotation.departed.map(({ resources }) => issuersOf(resources)),
    ];
  }

  /** Returns what would change. `undeliverable` says why nothing can be delivered now. */
  async make(undeliverable?: string): Promise<PlannedChange[]> {
    const { raises, request, revocable } = this.rotation;
    try {
      if (undeliverable) throw new Error(undeliverable);
      const edits = raises.flatMap(({ thing }) => kindOf(thing).hiddenEdit?.(thing) ?? []);
      if (edits.length > 0) throw new PendingEdits(edits.map((edit) => `  ${edit}`).join("\n"));
      return await this.plan();
    } catch (error) {
      if (!request.revoke || !revocable) throw error;
      // A leaked credential must die even if its successor cannot be delivered yet.
      this.obstacle = error as Error;
      this.own = this.own.map(issuersOf);
      return this.plan();
    }
  }

  /** After a leak, what exposes others dies before any new credential exists, or its thief would read that. */
  async apply({ note, signal }: Pick<Context, "note" | "signal">): Promise<undefined> {
    const { raises, departed, request, revocable, target } = this.rotation;
    const leaked = request.revoke ? raises.map(({ thing }) => thing) : [];
    const first = [...exposing(leaked, target).flatMap(({ recorded }) => recorded), ...departed];
    const lockOut = first.flatMap((each) => revocable?.rootsOf(each) ?? []);
    if (revocable && lockOut.length > 0) {
      await this.plan(lockOut);
      await this.run.apply();
      // A fixed wait: one refusal says nothing of another server, or of a token that the thief minted.
      note?.(`Revoked what could read tokens. New ones follow in ${revocable.cacheSeconds} s…`);
      await sleep(revocable.cacheSeconds * 1000, undefined, { signal });
      await this.plan();
    }
    await this.run.apply();
  }

  /** Plans the targets, and refuses whatever else Terraform would do on the way. */
  private async plan(targets = unique(this.own.flatMap(addressesIn))): Promise<PlannedChange[]> {
    const { raises, request } = this.rotation;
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
