import { VaultClient } from "../../engine/clients/vault";
import type { VaultEntry, VaultSettings } from "../../engine/clients/vault";
import { once } from "../../engine/once";

/** Vault for `status`, which needs it only for expiring tokens, and may be run without a Vault token. */
export class VaultReader {
  private readonly client = once(() => new VaultClient(this.settings, process.env));
  private failed = false;

  constructor(private readonly settings: VaultSettings) {}

  async read(path: string): Promise<VaultEntry | undefined> {
    return this.client().read(path);
  }

  /** After one failure it asks no more, or every user would wait for the same timeout. */
  async readOr(path: string, fallback: VaultEntry): Promise<VaultEntry | undefined> {
    if (this.failed) return fallback;
    return this.read(path).catch(() => {
      this.failed = true;
      return fallback;
    });
  }
}
