import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { mountInfoPath } from "../../lib/access/layout";
import { JsonApi, Unreachable } from "./json-api";
import type { ApiOptions, Reply, TlsOptions } from "./json-api";

/** What a holder finds in Vault. A hand edit may have left anything. */
export type VaultEntry = Partial<
  Record<"kubeconfig" | "token" | "server" | "ca_data" | "username" | "expires_at", string>
>;

export interface VaultSettings {
  readonly address?: string;
  readonly namespace?: string;
}

function tlsOptions(env: NodeJS.ProcessEnv): TlsOptions {
  const read = (path?: string): Buffer | undefined => (path ? readFileSync(path) : undefined);
  const { VAULT_CAPATH: folder } = env;
  const inFolder = folder
    ? readdirSync(folder).map((file) => readFileSync(join(folder, file)))
    : undefined;
  return {
    ca: read(env.VAULT_CACERT) ?? inFolder,
    cert: read(env.VAULT_CLIENT_CERT),
    key: read(env.VAULT_CLIENT_KEY),
    servername: env.VAULT_TLS_SERVER_NAME,
    rejectUnauthorized: !/^(1|t|true)$/i.test(env.VAULT_SKIP_VERIFY ?? ""),
  };
}

/** A mount may hold slashes, but the path below it always has four segments. */
function urlOf(section: string, path: string): string {
  return encodeURI(`/v1/${path.replace(/(\/[^/]+){4}$/, `/${section}$&`)}`);
}

/** A KV version 2 mount, reached with the environment that Vault's own clients read. */
export class VaultClient {
  readonly api: JsonApi;
  private readonly options: ApiOptions;
  private active?: JsonApi;
  private failure?: Unreachable;

  /** Clients that are given the same `connections` share them, and must have the same `env`. */
  constructor(settings: VaultSettings, env: NodeJS.ProcessEnv, connections?: Map<string, JsonApi>) {
    const address = settings.address ?? env.VAULT_ADDR;
    if (!address) throw new Error("Vault's address is unknown; set vault.address or VAULT_ADDR");
    const tokenFile = join(env.HOME ?? homedir(), ".vault-token");
    const token = env.VAULT_TOKEN ?? (existsSync(tokenFile) && readFileSync(tokenFile, "utf8"));
    if (!token) throw new Error("there is no Vault token; set VAULT_TOKEN, or run vault login");
    const namespace = settings.namespace ?? env.VAULT_NAMESPACE;
    const headers = {
      "x-vault-token": token.trim(),
      ...(namespace && { "x-vault-namespace": namespace }),
    };
    this.options = { tls: tlsOptions(env), headers, env };
    const key = `${address} ${namespace}`;
    this.api = connections?.get(key) ?? new JsonApi(address, this.options);
    connections?.set(key, this.api);
  }

  /** The entry's newest version, or nothing when it is missing or deleted. */
  async read(path: string): Promise<VaultEntry | undefined> {
    const reply = await this.call<{ data: { data: VaultEntry } }>("GET", urlOf("data", path), path);
    return reply.status === 404 ? undefined : reply.body.data.data;
  }

  /** Deletes every version of the entry. */
  async purge(path: string): Promise<void> {
    await this.call("DELETE", urlOf("metadata", path), path);
  }

  /** The names in a folder of entries, or nothing if the token may not list it. */
  async names(folder: string): Promise<string[] | undefined> {
    const url = `${urlOf("metadata", `${folder}/*`).slice(0, -1)}?list=true`;
    const { status, body } = await this.call<{ data?: { keys: string[] } }>(
      "GET",
      url,
      folder,
      403,
    );
    return status === 403 ? undefined : (body.data?.keys ?? []).filter((key) => !key.endsWith("/"));
  }

  /** What tells a mount from one of the same name in another Vault or namespace. */
  async mountId(mount: string): Promise<string> {
    const url = encodeURI(`/v1/${mountInfoPath(mount)}`);
    return (
      (await this.call<{ data?: { uuid: string } }>("GET", url, mount)).body.data?.uuid ?? "none"
    );
  }

  private async call<T>(
    method: string,
    url: string,
    path: string,
    expected = 404,
  ): Promise<Reply<T>> {
    const reply = await this.send<T>(method, url);
    if (reply.status < 300 || [404, expected].includes(reply.status)) return reply;
    const remedy = reply.status === 403 ? "check the token's policy" : "check that it is unsealed";
    throw new Error(`Vault answered ${reply.status} for ${path}; ${remedy}`);
  }

  /** After one failed connection the rest fail at once, or each would wait for its own timeout. */
  private async send<T>(method: string, url: string): Promise<Reply<T>> {
    if (this.failure) throw this.failure;
    try {
      const first = await this.api.request<T>(method, url);
      return first.location ? await this.follow<T>(method, first.location) : first;
    } catch (error) {
      throw error instanceof Unreachable ? (this.failure ??= error) : error;
    }
  }

  /** A standby that does not forward names the active node. Vault's own clients also go one hop. */
  private follow<T>(method: string, location: string): Promise<Reply<T>> {
    const { origin, pathname } = new URL(location, this.api.url);
    if (this.api.url.startsWith("https:") && !origin.startsWith("https:")) {
      throw new Error(`Vault redirects to ${origin}, which would send the token unencrypted`);
    }
    if (this.active?.url !== origin) this.active = new JsonApi(origin, this.options);
    return this.active.request<T>(method, pathname);
  }
}
