import type { ConnectionOptions } from "node:tls";
import { EnvHttpProxyAgent, ProxyAgent, request } from "undici";
import type { Dispatcher } from "undici";

const TIMEOUT_MS = 15_000;

export type TlsOptions = Pick<
  ConnectionOptions,
  "ca" | "cert" | "key" | "servername" | "rejectUnauthorized"
>;

export interface Reply<T> {
  readonly status: number;
  readonly body: T;
  /** Where a redirect leads. */
  readonly location?: string;
}

export interface ApiOptions {
  readonly tls?: TlsOptions;
  readonly headers?: Record<string, string>;
  /** Goes before the environment's, and holds for loopback too. */
  readonly proxyUrl?: string;
}

export interface RequestOptions {
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
}

/** A server that speaks JSON. Any status is a reply; only a failed connection throws. */
export class JsonApi {
  private readonly dispatcher: Dispatcher;

  constructor(
    readonly url: string,
    private readonly options: ApiOptions = {},
  ) {
    const { tls = {}, proxyUrl } = options;
    const noProxy = /^https?:\/\/(127\.|localhost[:/]|\[::1\])/.test(url) ? "*" : undefined;
    this.dispatcher = proxyUrl
      ? new ProxyAgent({ uri: proxyUrl, requestTls: tls })
      : new EnvHttpProxyAgent({ connect: tls, requestTls: tls, noProxy });
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<Reply<T>> {
    const response = await request(this.url.replace(/\/$/, "") + path, {
      method,
      dispatcher: this.dispatcher,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      headers: { "content-type": "application/json", ...this.options.headers, ...options.headers },
      body: JSON.stringify(options.body),
    }).catch((error: Error) => {
      throw new Error(`${this.url} cannot be reached (${error.message})`);
    });
    const text = await response.body.text();
    const isJson = text !== "" && String(response.headers["content-type"]).includes("json");
    const body = (isJson ? JSON.parse(text) : {}) as T;
    return { status: response.statusCode, body, location: response.headers.location?.toString() };
  }
}
