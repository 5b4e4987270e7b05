import type { ConnectionOptions } from "node:tls";
import { EnvHttpProxyAgent, request } from "undici";
import type { Dispatcher } from "undici";

const TIMEOUT_MS = 15_000;

export type TlsOptions = Pick<
  ConnectionOptions,
  "ca" | "cert" | "key" | "servername" | "rejectUnauthorized"
>;

export interface Reply<T> {
  readonly status: number;
  readonly body: T;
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
    tls: TlsOptions = {},
    private readonly headers: Record<string, string> = {},
  ) {
    const noProxy = /^https?:\/\/(127\.|localhost[:/]|\[::1\])/.test(url) ? "*" : undefined;
    this.dispatcher = new EnvHttpProxyAgent({ connect: tls, requestTls: tls, noProxy });
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<Reply<T>> {
    const response = await request(this.url.replace(/\/$/, "") + path, {
      method,
      dispatcher: this.dispatcher,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      headers: { "content-type": "application/json", ...this.headers, ...options.headers },
      body: JSON.stringify(options.body),
    }).catch((error: Error) => {
      throw new Error(`${this.url} cannot be reached (${error.message})`);
    });
    const text = await response.body.text();
    const isJson = text !== "" && String(response.headers["content-type"]).includes("json");
    return { status: response.statusCode, body: (isJson ? JSON.parse(text) : {}) as T };
  }
}
