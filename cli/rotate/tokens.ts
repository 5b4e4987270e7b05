import pMap from "p-map";
import { unique } from "../../lib/core/names";
import type { ClusterStackRef } from "../../stacks/catalog";
import { messageOf } from "../../stacks/config/errors";
import { TokenHolder } from "../../engine/clients/cluster";
import { VaultClient } from "../../engine/clients/vault";
import type { VaultEntry } from "../../engine/clients/vault";
import { waitFor } from "../../engine/clients/wait";
import { entriesIn, tokensIn } from "../deployed";
import { vaultPathOf } from "../inventory";
import { once } from "../../engine/once";
import type { Job } from "./job";
import { oldStillWorks } from "./raises";
import type { Raise } from "./raises";

const CONCURRENCY = { concurrency: 16 };
/** The API server remembers a success for 10 s. */
const PATIENCE_SECONDS = 30;

/** Notes which tokens a rotation must kill, and afterwards watches them die and the new ones work. */
export class TokenWatch {
  /** Why Vault could not be read beforehand. */
  vaultFault?: string;
  /** An expiring token is only in Vault, so it is unknown when that is down. */
  knowsEveryToken = true;
  private readonly vault = once(
    () => new VaultClient(this.job.project.settings.vault, process.env),
  );
  private readonly doomed: VaultEntry[] = [];

  constructor(private readonly job: Job & { ref: ClusterStackRef }) {}

  async before(): Promise<void> {
    const { state, departed, raises } = this.job;
    this.doomed.push(...entriesIn(state, departed));
    const remember = async (raise: Raise): Promise<void> => {
      const { item, addresses: own, from, to } = raise;
      const delivered = this.vaultFault
        ? undefined
        : await this.read(item.name).catch((error) => {
            this.vaultFault = messageOf(error);
          });
      // The state's first: an entry in Vault may have been edited.
      const entry = entriesIn(state, own)[0] ?? delivered;
      if (!entry?.server) this.knowsEveryToken = false;
      if (!entry?.server || to === from) return;
      const spared = oldStillWorks(raise) ? entry.token : undefined;
      const tokens = unique([entry.token, ...tokensIn(state, own)]);
      const dying = tokens.filter((token) => token && token !== spared);
      this.doomed.push(...dying.map((token) => ({ ...entry, token })));
    };
    await pMap(raises, remember, CONCURRENCY);
  }

  /** Resolves to how many old tokens were seen refused. */
  async oldRefused(interrupt: AbortSignal): Promise<number> {
    const refused = (entry: VaultEntry): Promise<unknown> =>
      waitFor(
        "an old token to be refused",
        () => this.holderOf(entry).isRefused(),
        PATIENCE_SECONDS,
        interrupt,
      );
    return (await pMap(this.doomed, refused, CONCURRENCY)).length;
  }

  async newAccepted(interrupt: AbortSignal): Promise<void> {
    const accepted = async ({ item }: Raise): Promise<void> => {
      const entry = await this.read(item.name);
      if (!entry) throw new Error(`Vault has no entry for ${item.name}`);
      await waitFor(
        `${item.name}'s new token`,
        () => this.holderOf(entry).isAccepted(),
        PATIENCE_SECONDS,
        interrupt,
      );
    };
    await pMap(this.job.raises, accepted, CONCURRENCY);
  }

  private holderOf(entry: VaultEntry): TokenHolder {
    return new TokenHolder(entry, this.job.ref.cluster.kubeconfig);
  }

  private async read(key: string): Promise<VaultEntry | undefined> {
    return this.vault().read(vaultPathOf(this.job.project, this.job.ref, key));
  }
}
