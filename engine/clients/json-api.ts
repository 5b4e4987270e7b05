import { setMaxListeners } from "node:events";
import { request as httpRequest } from "node:http";
import type { IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { Agent, RequestOptions as Connection } from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import type { ConnectionOptions } from "node:tls";
import { redact } from "../redact";
import { agentFor, hostOf, proxyFor } from "./proxy";

const TIMEOUT_MS = 15_000;
const MOST_TRIES = 8;

export type TlsOptions = Pick<
  ConnectionOptions,
  "ca" | "cert" | "key" | "servername" | "rejectUnauthorized"
>;

export type Headers = Record<string, string | string[]>;

export interface Reply<T> {
  readonly status: number;
  readonly body: T;
  /** Where a redirect leads. */
  readonly location?: string;
}

export interface ApiOptions {
  readonly tls?: TlsOptions;
  readonly headers?: Headers;
  /** Goes before the environment's, and holds for loopback too. */
  readonly proxyUrl?: string;
  /** Where HTTPS_PROXY, HTTP_PROXY and NO_PROXY are read. Without it, they are not. */
  readonly env?: NodeJS.ProcessEnv;
}

export interface RequestOptions {
  /** Sent as JSON, or as a form if it is a `URLSearchParams`. */
  readonly body?: unknown;
  readonly headers?: Headers;
}

export class Unreachable extends Error {}

function tlsFor(url: URL, tls: TlsOptions, proxied: boolean): ConnectionOptions {
  const { ca, cert, key, servername, rejectUnauthorized = true } = tls;
  const name = servername || hostOf(url);
  return {
    // Made once: parsing the certificates is most of the cost of a new connection.
    secureContext: createSecureContext({ ca: ca || undefined, cert, key }),
    rejectUnauthorized,
    servername: isIP(name) ? "" : name,
    // An address is never sent as the name, and Node would then check the URL's or the proxy's.
    ...(isIP(name) !== 0 &&
      (proxied || servername) && {
        checkServerIdentity: (_, shown) => checkServerIdentity(name, shown),
      }),
  };
}

function replyOf<T>({ statusCode = 0, headers }: IncomingMessage, text: string): Reply<T> {
  const isJson = text !== "" && headers["content-type"]?.includes("json");
  try {
    const body = (isJson ? JSON.parse(text) : {}) as T;
    return { status: statusCode, body, location: headers.location };
  } catch {
    // The parser's message would quote the answer.
    throw new Error("its answer is not valid JSON");
  }
}

/** A server that speaks JSON. Any status is a reply; only a failed connection throws. */
export class JsonApi {
  private pool?: { readonly agent: Agent; readonly closer: AbortController };

  constructor(
    readonly url: string,
    private readonly options: ApiOptions = {},
  ) {}

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<Reply<T>> {
    const { body } = options;
    const isForm = body instanceof URLSearchParams;
    const payload = isForm ? body.toString() : (JSON.stringify(body) as string | undefined);
    const headers = {
      "user-agent": "keyturn",
      "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
      ...(payload && { "content-length": Buffer.byteLength(payload) }),
      ...this.options.headers,
      ...options.headers,
    };
    try {
      const url = new URL(this.url.replace(/\/$/, "") + path);
      return replyOf(...(await this.send(url, { method, headers }, payload)));
    } catch (error) {
      // A name with several addresses fails with a code and no message.
      const { message, code } = error as NodeJS.ErrnoException;
      const failure = `${this.url} cannot be reached (${message || code})`;
      throw new Unreachable(redact(failure, this.options.env ?? {}));
    }
  }

  private open(url: URL): NonNullable<JsonApi["pool"]> {
    const { tls = {}, proxyUrl, env = {} } = this.options;
    const proxy = proxyUrl || proxyFor(url, env);
    const closer = new AbortController();
    setMaxListeners(0, closer.signal);
    const secure = url.protocol === "https:" && tlsFor(url, tls, proxy !== undefined);
    const agent = agentFor(url, proxy, closer.signal) as Agent;
    // On the agent, because Node reuses no connection for a request that has its own check of the name.
    Object.assign(agent.options, secure);
    return { agent, closer };
  }

  private send(
    url: URL,
    call: Connection,
    payload?: string,
    tries = 1,
  ): Promise<[IncomingMessage, string]> {
    const { agent, closer } = (this.pool ??= this.open(url));
    const start = url.protocol === "https:" ? httpsRequest : httpRequest;
    let timer: NodeJS.Timeout;
    return new Promise<[IncomingMessage, string]>((resolve, reject) => {
      const request = start(url, { agent, ...call }, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
        response.on("error", reject).on("end", () => resolve([response, text]));
      });
      timer = setTimeout(() => {
        reject(new Error(`no answer in ${TIMEOUT_MS / 1000} s`));
        request.destroy(new Error());
        if (request.socket) return;
        closer.abort();
        this.pool = undefined;
      }, TIMEOUT_MS);
      // Otherwise a proxy's refusal would pass for the server's own answer.
      request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
      });
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just as it was used again.
        const stale = request.reusedSocket && call.method !== "POST";
        // Node drops a new tunnel, with nothing sent, if the server is quick to begin its handshake.
        const unsent = !request.socket && tries < MOST_TRIES;
        if (error.code === "ECONNRESET" && (stale || unsent))
          resolve(this.send(url, call, payload, tries + 1));
        else reject(error);
      });
      request.end(payload);
    }).finally(() => clearTimeout(timer));
  }
}
