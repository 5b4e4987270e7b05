import { unique } from "../../lib/core/names";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { accountsIn } from "../deployed";
import { addressesOf } from "../inventory";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import type { StackRun } from "../terraform/stack-run";
import { hiddenEdit } from "./as-deployed";
import type { Job } from "./job";
import { accountsToLockOut, outwaitTokenCache } from "./lockout";
import { foreignChanges } from "./own-changes";
import type { Raise } from "./raises";

/** A user's accounts, with their anchors and Secrets: all that can change without Vault. */
const ACCOUNT_PART = /^(terraform_data|kubernetes_(service_account|secret)_v1)\.access_user-/;

/** Other edits stand in the rotation's way, and only a deploy clears them. */
export class PendingEdits extends Error {
  constructor(changes: string) {
    super(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}

/**
 * A plain token's account, Secret and entry are remade whatever they hold by now, so reading them
 * first would only make Terraform compare every resource of the state for drift.
 */
function remakesAllItTouches({ raises, state, options }: Job): boolean {
  const isPlain = ({ item: { holder }, addresses }: Raise): boolean =>
    holder?.rotation === "revoke" &&
    !holder.expiresAfter &&
    accountsIn(state, addresses)[0]?.name === holder.username;
  return !options.revoke && !options.resume && raises.every(isPlain);
}

/** Terraform's part of a rotation: the raised resources, and nothing else. */
export class RotationPlan {
  /** Why the plan only revokes, and delivers nothing. */
  obstacle?: Error;
  private own: string[];

  constructor(
    private readonly job: Job,
    private readonly run: StackRun,
    stack: KeyturnStack,
  ) {
    this.own = unique([
      ...job.raises.flatMap(({ item, addresses }) => [...addressesOf(stack, item), ...addresses]),
      ...job.departed.filter((address) => ACCOUNT_PART.test(address)),
    ]);
  }

  /** Returns what would change. `vaultFault` says that nothing can be delivered now. */
  async make(vaultFault?: string): Promise<PlannedChange[]> {
    const { job } = this;
    try {
      if (vaultFault) throw new Error(vaultFault);
      const edits = job.raises.flatMap((raise) => hiddenEdit(job, raise) ?? []);
      if (edits.length > 0) throw new PendingEdits(edits.map((edit) => `  ${edit}`).join("\n"));
      return await this.plan(this.own);
    } catch (error) {
      if (!job.options.revoke || job.ref.kind !== "access") throw error;
      // A leaked token must die even if its successor cannot be delivered yet.
      this.obstacle = error as Error;
      this.own = this.own.filter((address) => ACCOUNT_PART.test(address));
      return this.plan(this.own);
    }
  }

  /** Applies it: after a leak, in two steps where one would hand the thief the new tokens. */
  async apply(interrupt: AbortSignal): Promise<void> {
    const first = accountsToLockOut(this.job);
    if (first.length > 0) {
      await this.plan(first);
      await this.run.apply();
      await outwaitTokenCache(interrupt);
      await this.plan(this.own);
    }
    await this.run.apply();
  }

  /** Plans the targets, and refuses whatever else Terraform would do on the way. */
  private async plan(targets: string[]): Promise<PlannedChange[]> {
    const { job, run } = this;
    const changes = await run.plan({ targets, skipRefresh: remakesAllItTouches(job) });
    const foreign = await foreignChanges(
      run,
      changes,
      new Set(this.own),
      job.ref.kind === "access",
    );
    if (foreign.length > 0) throw new PendingEdits(describeChanges(foreign));
    return changes;
  }
}
