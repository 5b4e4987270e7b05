import type { KubeconfigRef } from "../../stacks/config/kubeconfig";
import { JsonApi } from "./json-api";
import type { Reply } from "./json-api";
import type { VaultEntry } from "./vault";

/** The way to an API server, with no credential in it. */
export type Route = Pick<
  KubeconfigRef,
  "server" | "caData" | "tlsServerName" | "insecure" | "proxyUrl"
>;

export type HeldToken = Pick<VaultEntry, "server" | "ca_data" | "token">;

/** A cluster as the holder of a token sees it. */
export class TokenHolder {
  private readonly api: JsonApi;

  /**
   * The file's own way to the cluster, such as a tunnel, goes before the entry's. Holders that are
   * given the same `connections` share them.
   */
  constructor(
    private readonly entry: HeldToken,
    route?: Route,
    env?: NodeJS.ProcessEnv,
    connections = new Map<string, JsonApi>(),
  ) {
    const server = route?.server ?? entry.server ?? "";
    const ca = Buffer.from(route?.caData ?? entry.ca_data ?? "", "base64").toString();
    const tls = { ca, servername: route?.tlsServerName, rejectUnauthorized: !route?.insecure };
    const options = { tls, proxyUrl: route?.proxyUrl };
    const key = JSON.stringify([server, options]);
    this.api = connections.get(key) ?? new JsonApi(server, { ...options, env });
    connections.set(key, this.api);
  }

  request<T>(
    method: string,
    path: string,
    body?: unknown,
    type = "application/json",
  ): Promise<Reply<T>> {
    const headers = { authorization: `Bearer ${this.entry.token}`, "content-type": type };
    return this.api.request(method, path, { body, headers });
  }

  async isRefused(): Promise<boolean> {
    return (await this.request("GET", "/api")).status === 401;
  }

  async isAccepted(): Promise<boolean> {
    return (await this.request("GET", "/api")).status === 200;
  }
}
