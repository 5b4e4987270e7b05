import { accessNamespace } from "../../lib/access/layout";
import { deployCommand } from "../../stacks/command-lines";
import { messageOf } from "../../stacks/config/errors";
import { refreshOutput, selectStack } from "../config-file";
import type { ConfigEdit } from "../config-file";
import { confirm, interruptible, note } from "../terminal";
import { describeChanges } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import { staleNames } from "./as-deployed";
import type { Job } from "./job";
import { refuseOwnLockout } from "./lockout";
import type { Outcome } from "./outcome";
import { describeRaises } from "./outcome";
import { PendingEdits, RotationPlan } from "./plan";
import { TokenWatch } from "./tokens";
import { variantFor } from "./variant";

/** One `keyturn rotate --apply`. It fills in the outcome as it goes, so a failure can say how far it got. */
export class Rotation {
  private readonly job: Job;
  private readonly watch?: TokenWatch;

  constructor(
    private readonly edit: ConfigEdit,
    found: Pick<Job, "state" | "departed" | "options">,
    private readonly outcome: Outcome,
  ) {
    const [{ project }, { raises }] = [edit, outcome];
    const ref = selectStack(project, outcome.stack);
    this.job = { ...found, project, ref, raises };
    if (ref.kind === "access") this.watch = new TokenWatch({ ...this.job, ref });
  }

  async run(): Promise<void> {
    const { project, ref, raises } = this.job;
    const items = raises.map(({ item }) => item);
    refuseOwnLockout(this.job);
    await this.watch?.before();
    await StackRun.with(
      project,
      (app) => variantFor(app, project, ref, items),
      async (run, stack) => {
        const plan = new RotationPlan(this.job, run, stack);
        await this.ask(plan);
        await interruptible((interrupt) => this.applyAndProve(plan, interrupt));
      },
    ).catch((error: unknown) => {
      this.noteRemedy(error);
      throw error;
    });
  }

  /** For the failures that trying again would not mend. */
  private noteRemedy(error: unknown): void {
    const { project, ref, state } = this.job;
    const home = accessNamespace(project.settings.name);
    if (error instanceof PendingEdits || messageOf(error).includes(`"${home}" not found`)) {
      // A deploy from a stale checkout would take those back.
      const stale = staleNames(project, ref, state);
      if (stale.length > 0) this.outcome.behindOn = stale;
      else this.outcome.deployFirst = deployCommand(ref);
    }
    // Terraform was killed between making an account and recording it.
    const strays = [...messageOf(error).matchAll(/serviceaccounts "([\w.-]+)" already exists/g)];
    if (strays.length === 0) return;
    const names = strays.map(([, name]) => name).join(" ");
    this.outcome.deleteFirst = `kubectl delete serviceaccount -n ${home} ${names}`;
  }

  private async ask(plan: RotationPlan): Promise<void> {
    const { raises, options } = this.job;
    const changes = await plan.make(this.watch?.vaultFault);
    note(`${describeRaises(raises)}\n${describeChanges(changes) || "  no change is left"}`);
    const question = plan.obstacle ? "Revoke now, and deliver later?" : "Apply this?";
    await confirm(question, options.yes || changes.length === 0);
  }

  private async applyAndProve(plan: RotationPlan, interrupt: AbortSignal): Promise<void> {
    const { outcome, watch } = this;
    await this.edit.write();
    outcome.fileWritten = true;
    const [applied, refreshed] = await Promise.allSettled([plan.apply(interrupt), refreshOutput()]);
    const done = applied.status === "fulfilled";
    const failure = done ? plan.obstacle : (applied.reason as Error);

    // After a failed apply, only a token that is seen refused counts as revoked.
    if (watch && (done || (this.job.options.revoke && watch.knowsEveryToken))) {
      note("The file is written. Waiting for the API server to refuse the old tokens…");
      outcome.oldTokensRefused = await watch.oldRefused(interrupt).catch((error: unknown) => {
        throw failure ?? error;
      });
      outcome.revoked = outcome.oldTokensRefused > 0 || this.job.options.revoke;
    }
    if (failure) throw failure;
    await watch?.newAccepted(interrupt);
    outcome.applied = true;
    if (refreshed.status === "rejected") throw refreshed.reason;
  }
}
