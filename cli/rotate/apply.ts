import { unique } from "../../lib/core/names";
import { deployCommand } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import { configPath, openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { withVersions } from "../../stacks/edit/edits";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { editConfig, refreshOutput, selectStacks } from "../config-file";
import { deployedOf } from "../deployed";
import { addressesOf } from "../inventory";
import type { Item } from "../inventory";
import { confirm, note } from "../terminal";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import type { State } from "../terraform/state";
import { addressesByName, hiddenEdit } from "./as-deployed";
import { foreignChanges } from "./own-changes";
import type { Outcome } from "./outcome";
import { describeRaises, versionChanges } from "./outcome";
import { overlaps, raiseOf } from "./selection";
import type { Raise, RotateOptions } from "./selection";
import { TokenWatch } from "./tokens";
import { variantFor } from "./variant";

/** What lies in one of a user's two account slots. */
const ACCOUNT_PART = /_user-[^_]+_[AB]_/;

/** One `keyturn rotate --apply`. It fills in the outcome as it goes, so a failure can say how far it got. */
export class Rotation {
  private watch?: TokenWatch;
  private addresses = new Map<string, string[]>();

  constructor(
    private readonly project: Project,
    private readonly ref: StackRef,
    private readonly state: State,
    private readonly options: RotateOptions,
    private readonly outcome: Outcome,
  ) {}

  async run(items: Item[]): Promise<void> {
    await this.prepare(items);
    const edited = withVersions(openYaml(configPath()), versionChanges(this.outcome.raises));
    const project = projectFromYaml(edited, configPath());
    const [ref = this.ref] = selectStacks(project, [this.ref.name]);
    await StackRun.with(
      project,
      (app) => variantFor(app, project, ref, items),
      (run, stack) => this.planAndApply(run, stack, items),
    );
  }

  /** Decides the new versions, in the light of those that are deployed. */
  private async prepare(items: Item[]): Promise<void> {
    const { project, ref, state, options } = this;
    if (state.addresses.length === 0) {
      throw new InputError(`${ref.name} is not deployed; run "${deployCommand(ref)}".`);
    }
    const addresses = (this.addresses = addressesByName(project, ref, items, state));

    const raises = items.flatMap((item): Raise[] => {
      const versions = deployedOf(state, item, addresses.get(item.name) ?? []).map(
        (d) => d.version,
      );
      if (versions.length === 0 && !options.resume) return [];
      const deployed = Math.max(0, ...versions);
      if (item.version > deployed && overlaps(item) && !options.revoke && !options.resume) {
        throw new InputError(
          `${item.name} has a raise that is not deployed, and a second one would end the overlap. Apply it with --resume first.`,
        );
      }
      return [raiseOf(item, options, deployed)];
    });
    const undeployed = items.find((item) => !raises.some((raise) => raise.item === item));
    if (undeployed && (raises.length === 0 || !options.revoke)) {
      throw new InputError(`${undeployed.name} is not deployed; run "${deployCommand(ref)}".`);
    }
    this.outcome.raises = raises;
    if (ref.kind !== "access") return;
    this.watch = new TokenWatch(project, ref, raises);
    await this.watch.before(state, addresses);
  }

  private async planAndApply(run: StackRun, stack: KeyturnStack, all: Item[]): Promise<void> {
    const { outcome, options, watch } = this;
    const items = all.filter((item) => outcome.raises.some((raise) => raise.item === item));
    let obstacle: unknown;
    const own = items.flatMap((item) => [
      ...addressesOf(stack, item),
      ...(this.addresses.get(item.name) ?? []),
    ]);
    const targets = unique(own);
    const changes = await this.planDelivery(run, targets, items).catch((error: unknown) => {
      if (!options.revoke || this.ref.kind !== "access") throw error;
      // A leaked token must die even if its successor cannot be delivered yet.
      obstacle = error;
      return this.planOnly(
        run,
        targets.filter((address) => ACCOUNT_PART.test(address)),
      );
    });

    note(`${describeRaises(outcome.raises)}\n${describeChanges(changes) || "  no change is left"}`);
    const question = obstacle ? "Revoke now, and deliver later?" : "Apply this?";
    await confirm(question, options.yes || changes.length === 0);
    await editConfig((file) => withVersions(file, versionChanges(outcome.raises)));
    outcome.fileWritten = true;
    const [applied] = await Promise.allSettled([run.apply(), refreshOutput()]);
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
  }

  private async planDelivery(
    run: StackRun,
    targets: string[],
    items: Item[],
  ): Promise<PlannedChange[]> {
    const { project, ref, state } = this;
    if (this.watch?.vaultFault) throw new Error(this.watch.vaultFault);
    const edits = items.flatMap(
      (item) =>
        hiddenEdit({ project, ref, state }, item, this.addresses.get(item.name) ?? []) ?? [],
    );
    if (edits.length > 0) this.stopFor(edits.map((edit) => `  ${edit}`).join("\n"));
    return this.planOnly(run, targets);
  }

  /** Plans the targets, and refuses whatever else Terraform would do on the way. */
  private async planOnly(run: StackRun, targets: string[]): Promise<PlannedChange[]> {
    const changes = await run.plan({ targets });
    const foreign = await foreignChanges(
      run,
      changes,
      new Set(targets),
      this.ref.kind === "access",
    );
    return foreign.length === 0 ? changes : this.stopFor(describeChanges(foreign));
  }

  private stopFor(changes: string): never {
    this.outcome.deployFirst = deployCommand(this.ref);
    throw new Error(`The plan holds changes that are not the rotation:\n${changes}`);
  }
}
