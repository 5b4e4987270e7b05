import { setTimeout as sleep } from "node:timers/promises";
import { unique } from "../../lib/core/names";
import type { Resources } from "../../lib/rotation/manifest";
import type { Context } from "../context";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import type { StackRun } from "../terraform/stack-run";
import { addressesIn } from "../views";
import { foreignChanges } from "./own-changes";

/** Other edits stand in the rotation's way, and only a deploy clears them. */
export class PendingEdits extends Error {
  constructor(changes: string) {
    super(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}

export interface RotationScope {
  /** Of each raised thing, as wanted and as recorded, and of whatever else must die. */
  readonly own: Resources[];
  readonly hiddenEdits: string[];
  readonly skipRefresh: boolean;
  /** Why nothing can be delivered now. */
  readonly undeliverable?: string;
  /** Given after a leak, where replacing the issuers is enough to kill what leaked. */
  readonly leak?: {
    /** What must be dead before any new credential exists, or its thief would read that too. */
    readonly lockOut: string[];
    readonly cacheSeconds: number;
  };
}

/** Terraform's part of a rotation: the raised resources, and nothing else. */
export class RotationPlan {
  /** Why the plan only revokes, and delivers nothing. */
  obstacle?: Error;
  private own: Resources[];

  constructor(
    private readonly run: Pick<StackRun, "plan" | "apply">,
    private readonly scope: RotationScope,
  ) {
    this.own = scope.own;
  }

  /** Returns what would change. */
  async make(): Promise<PlannedChange[]> {
    const { undeliverable, hiddenEdits, leak } = this.scope;
    try {
      if (undeliverable) throw new Error(undeliverable);
      if (hiddenEdits.length > 0)
        throw new PendingEdits(hiddenEdits.map((edit) => `  ${edit}`).join("\n"));
      return await this.plan();
    } catch (error) {
      if (!leak) throw error;
      // A leaked credential must die even if its successor cannot be delivered yet.
      this.obstacle = error as Error;
      this.own = this.own.map(({ issuer }) => ({ issuer }));
      return this.plan();
    }
  }

  /** Applies it: after a leak, in two steps where one would hand the thief the new credentials. */
  async apply({ note, signal }: Pick<Context, "note" | "signal">): Promise<void> {
    const { lockOut = [], cacheSeconds = 0 } = this.scope.leak ?? {};
    if (lockOut.length > 0) {
      await this.plan(lockOut);
      await this.run.apply();
      // A fixed wait: one refusal says nothing of another server, or of a token that the thief minted.
      note?.(`Revoked what could read tokens. New ones follow in ${cacheSeconds} s…`);
      await sleep(cacheSeconds * 1000, undefined, { signal });
      await this.plan();
    }
    await this.run.apply();
  }

  /** Plans the targets, and refuses whatever else Terraform would do on the way. */
  private async plan(targets = unique(this.own.flatMap(addressesIn))): Promise<PlannedChange[]> {
    const saved = this.own.some(({ carriers }) => carriers);
    const changes = await this.run.plan({ targets, saved, skipRefresh: this.scope.skipRefresh });
    const foreign = foreignChanges(changes, this.own);
    if (foreign.length > 0) throw new PendingEdits(describeChanges(foreign));
    return changes;
  }
}
