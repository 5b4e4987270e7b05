import { unique } from "../../lib/core/names";
import { deployCommand } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { messageOf } from "../../stacks/config/errors";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { refreshOutput, selectStack } from "../config-file";
import type { ConfigEdit } from "../config-file";
import { addressesOf } from "../inventory";
import { confirm, note } from "../terminal";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import type { State } from "../terraform/state";
import { hiddenEdit } from "./as-deployed";
import { accountsToLockOut, outwaitTokenCache, refuseOwnLockout } from "./lockout";
import { foreignChanges } from "./own-changes";
import type { Outcome } from "./outcome";
import { describeRaises } from "./outcome";
import type { RotateOptions } from "./selection";
import { TokenWatch } from "./tokens";
import { variantFor } from "./variant";

/** What lies in one of a user's two account slots. */
const ACCOUNT_PART = /_user-[^_]+_[AB]_/;

/** One `keyturn rotate --apply`. It fills in the outcome as it goes, so a failure can say how far it got. */
export class Rotation {
  private readonly ref: StackRef;
  private readonly watch?: TokenWatch;

  constructor(
    private readonly edit: ConfigEdit,
    private readonly state: State,
    private readonly options: RotateOptions,
    private readonly outcome: Outcome,
  ) {
    this.ref = selectStack(edit.project, outcome.stack);
    if (this.ref.kind === "access") {
      this.watch = new TokenWatch(edit.project, this.ref, outcome.raises);
    }
  }

  async run(): Promise<void> {
    const { project } = this.edit;
    const items = this.outcome.raises.map(({ item }) => item);
    refuseOwnLockout(this.ref, this.outcome.raises, this.state);
    await this.watch?.before(this.state);
    await StackRun.with(
      project,
      (app) => variantFor(app, project, this.ref, items),
      (run, stack) => this.planAndApply(run, stack),
    );
  }

  /**
   * A plain token's account, Secret and entry are remade whatever they hold by now, so reading them
   * first would only make Terraform compare every resource of the state for drift.
   */
  private get remakesAllItTouches(): boolean {
    const { revoke, resume } = this.options;
    const plain = this.outcome.raises.every(
      ({ item: { holder } }) => holder?.rotation === "revoke" && !holder.expiresAfter,
    );
    return plain && !revoke && !resume;
  }

  private async planAndApply(run: StackRun, stack: KeyturnStack): Promise<void> {
    const { outcome, options, watch } = this;
    let obstacle: unknown;
    let targets = unique(
      outcome.raises.flatMap(({ item, addresses }) => [...addressesOf(stack, item), ...addresses]),
    );
    const changes = await this.planDelivery(run, targets).catch((error: unknown) => {
      if (!options.revoke || this.ref.kind !== "access") throw error;
      // A leaked token must die even if its successor cannot be delivered yet.
      obstacle = error;
      targets = targets.filter((address) => ACCOUNT_PART.test(address));
      return this.planOnly(run, targets);
    });

    note(`${describeRaises(outcome.raises)}\n${describeChanges(changes) || "  no change is left"}`);
    const question = obstacle ? "Revoke now, and deliver later?" : "Apply this?";
    await confirm(question, options.yes || changes.length === 0);
    await this.edit.write();
    outcome.fileWritten = true;
    const [applied, refreshed] = await Promise.allSettled([
      this.apply(run, targets),
      refreshOutput(),
    ]);
    const failure = applied.status === "rejected" ? (applied.reason as unknown) : obstacle;

    // After a failed apply, only a token that is seen refused counts as revoked.
    if (watch && (applied.status === "fulfilled" || (options.revoke && watch.knowsEveryToken))) {
      note("The file is written. Waiting for the API server to refuse the old tokens…");
      outcome.oldTokensRefused = await watch.oldRefused().catch((error: unknown) => {
        throw failure ?? error;
      });
    }
    if (failure) throw new Error(messageOf(failure));
    await watch?.newAccepted();
    outcome.applied = true;
    if (refreshed.status === "rejected") throw refreshed.reason;
  }

  /** Applies the waiting plan: after a leak, in two steps where one would hand the thief the new tokens. */
  private async apply(run: StackRun, targets: string[]): Promise<void> {
    const { ref, outcome, state, options } = this;
    const first = options.revoke ? accountsToLockOut(ref, outcome.raises, state) : [];
    if (first.length > 0) {
      await this.planOnly(run, targets, first);
      await run.apply();
      await outwaitTokenCache();
      await this.planOnly(run, targets);
    }
    await run.apply();
  }

  private async planDelivery(run: StackRun, targets: string[]): Promise<PlannedChange[]> {
    const { edit, ref, state } = this;
    if (this.watch?.vaultFault) throw new Error(this.watch.vaultFault);
    const edits = this.outcome.raises.flatMap(
      (raise) => hiddenEdit({ project: edit.project, ref, state }, raise) ?? [],
    );
    if (edits.length > 0) this.stopFor(edits.map((edit) => `  ${edit}`).join("\n"));
    return this.planOnly(run, targets);
  }

  /** Plans the targets, and refuses whatever else Terraform would do on the way. */
  private async planOnly(run: StackRun, own: string[], targets = own): Promise<PlannedChange[]> {
    const changes = await run.plan({ targets, skipRefresh: this.remakesAllItTouches });
    const foreign = await foreignChanges(run, changes, new Set(own), this.ref.kind === "access");
    return foreign.length === 0 ? changes : this.stopFor(describeChanges(foreign));
  }

  private stopFor(changes: string): never {
    this.outcome.deployFirst = deployCommand(this.ref);
    throw new Error(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}
