import { AccessStack } from "../../stacks/access-stack";
import { deployCommand } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { InputError, messageOf } from "../../stacks/config/errors";
import { configPath, openYaml, projectFromYaml } from "../../stacks/config/project";
import type { Project } from "../../stacks/config/project";
import { withVersions } from "../../stacks/edit/edits";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import { stateLocation } from "../../stacks/state/location";
import { editConfig, refreshOutput, selectStacks } from "../config-file";
import { deployedOf } from "../deployed";
import { addressesOf, addressesUnder } from "../inventory";
import type { Item } from "../inventory";
import { confirm, note } from "../terminal";
import { inMemory } from "../terraform/in-memory";
import { describeChanges } from "../terraform/plan-text";
import type { PlannedChange } from "../terraform/plan-text";
import { StackRun } from "../terraform/stack-run";
import { readState } from "../terraform/state";
import { foreignChanges } from "./own-changes";
import type { Outcome } from "./outcome";
import { describeRaises, versionChanges } from "./outcome";
import { overlaps, raiseOf } from "./selection";
import type { Raise, RotateOptions } from "./selection";
import { TokenWatch } from "./tokens";
import { variantFor } from "./variant";

/** One `keyturn rotate --apply`. It fills in the outcome as it goes, so a failure can say how far it got. */
export class Rotation {
  private watch?: TokenWatch;

  constructor(
    private readonly project: Project,
    private readonly ref: StackRef,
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
    const { project, ref, options } = this;
    const state = await readState(project, stateLocation(project, ref.name));
    if (state.addresses.length === 0) {
      throw new InputError(`${ref.name} is not deployed; run "${deployCommand(ref)}".`);
    }
    const stack = inMemory((app) => variantFor(app, project, ref, items));
    const addresses = new Map(items.map((item) => [item.name, addressesOf(stack, item)]));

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
    const changes = await this.planDelivery(run, stack, items).catch((error: unknown) => {
      if (!options.revoke || !(stack instanceof AccessStack)) throw error;
      // A leaked token must die even if its successor cannot be delivered yet.
      obstacle = error;
      const accounts = items.flatMap(
        ({ name }) => stack.access?.credentials.get(name)?.accounts ?? [],
      );
      return run.plan({ targets: accounts.flatMap(addressesUnder) });
    });

    note(`${describeRaises(outcome.raises)}\n${describeChanges(changes) || "  no change is left"}`);
    await confirm(obstacle ? "Revoke now, and deliver later?" : "Apply this?", options.yes);
    await editConfig((file) => withVersions(file, versionChanges(outcome.raises)));
    outcome.fileWritten = true;
    const [applied] = await Promise.allSettled([run.apply(), refreshOutput()]);
    const failure = applied.status === "rejected" ? (applied.reason as unknown) : obstacle;
    outcome.applied = !failure;

    if (watch && !failure) await watch.newAccepted();
    // After a failed apply, only a token that is seen refused counts as revoked.
    if (watch && (applied.status === "fulfilled" || (options.revoke && watch.knowsEveryToken))) {
      note("Waiting for the API server to refuse the old tokens…");
      outcome.oldTokensRefused = await watch.oldRefused().catch((error: unknown) => {
        throw failure ?? error;
      });
    }
    if (failure) throw new Error(messageOf(failure));
  }

  private async planDelivery(
    run: StackRun,
    stack: KeyturnStack,
    items: Item[],
  ): Promise<PlannedChange[]> {
    if (this.watch?.vaultFault) throw new Error(this.watch.vaultFault);
    const targets = items.flatMap((item) => addressesOf(stack, item));
    const changes = await run.plan({ targets });
    const foreign = await foreignChanges(
      run,
      changes,
      new Set(targets),
      this.ref.kind === "access",
    );
    if (foreign.length === 0) return changes;
    this.outcome.deployFirst = deployCommand(this.ref);
    throw new Error(
      `The plan holds changes that are not the rotation:\n${describeChanges(foreign)}`,
    );
  }
}
