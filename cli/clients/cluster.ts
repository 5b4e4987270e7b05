import type { KubeconfigRef } from "../../stacks/config/kubeconfig";
import { JsonApi } from "./json-api";
import type { Reply } from "./json-api";
import type { VaultEntry } from "./vault";

const connections = new Map<string, JsonApi>();

/** A cluster as the holder of a token sees it. */
export class TokenHolder {
  private readonly api: JsonApi;

  /** The file's own way to the cluster, such as a tunnel, goes before the entry's. */
  constructor(
    private readonly entry: VaultEntry,
    route?: Pick<KubeconfigRef, "server" | "caData" | "tlsServerName">,
  ) {
    const server = route?.server ?? entry.server ?? "";
    const ca = Buffer.from(route?.caData ?? entry.ca_data ?? "", "base64").toString();
    const key = `${server} ${ca}`;
    this.api =
      connections.get(key) ?? new JsonApi(server, { ca, servername: route?.tlsServerName });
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
