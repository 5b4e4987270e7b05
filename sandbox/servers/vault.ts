import { randomUUID } from "node:crypto";
import { VaultClient } from "../../engine/clients/vault";
import { freePort, LOOPBACK } from "../ports";
import type { Processes, Running } from "../processes";

/** A Vault in development mode, with KV version 2 at `secret`. */
export class Vault extends VaultClient {
  private process?: Running;

  private constructor(readonly env: { VAULT_ADDR: string; VAULT_TOKEN: string }) {
    super({}, env);
  }

  static async start(processes: Processes): Promise<Vault> {
    const listen = `${LOOPBACK}:${await freePort()}`;
    const vault = new Vault({ VAULT_ADDR: `http://${listen}`, VAULT_TOKEN: randomUUID() });
    vault.process = await processes.start({
      command: ["vault", "server", "-dev", "-dev-no-store-token", `-dev-listen-address=${listen}`],
      env: { VAULT_DEV_ROOT_TOKEN_ID: vault.env.VAULT_TOKEN },
      ready: async () => (await vault.api.request("GET", "/v1/secret/config")).status === 200,
    });
    return vault;
  }

  /** A token that has only this policy. */
  async tokenWith(policy: string): Promise<string> {
    const name = randomUUID();
    await this.api.request("PUT", `/v1/sys/policies/acl/${name}`, { body: { policy } });
    const { body } = await this.api.request<{ auth: { client_token: string } }>(
      "POST",
      "/v1/auth/token/create",
      { body: { policies: [name] } },
    );
    return body.auth.client_token;
  }

  /** Takes Vault out of service while the work runs. */
  async whileSealed<T>(work: () => Promise<T>): Promise<T> {
    await this.api.request("PUT", "/v1/sys/seal");
    try {
      return await work();
    } finally {
      const key = /Unseal Key: (\S+)/.exec(this.process?.log() ?? "")?.[1];
      await this.api.request("PUT", "/v1/sys/unseal", { body: { key } });
    }
  }
}
