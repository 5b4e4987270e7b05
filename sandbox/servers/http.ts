import { once } from "node:events";
import { createServer } from "node:http";
import type { IncomingMessage, RequestListener, Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { LOOPBACK } from "../ports";
import type { Sandbox } from "../sandbox";

export interface Answer {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  /** Sent as it is when text, and otherwise as JSON. */
  readonly body?: unknown;
}

export type Handler = (request: IncomingMessage, body: string) => Answer | Promise<Answer>;

export function listenerFor(handler: Handler): RequestListener {
  return (request, response) => {
    text(request)
      .then((body) => handler(request, body))
      .then(({ status = 200, headers, body = "" }) => {
        const type = typeof body === "string" ? "text/plain" : "application/json";
        response.writeHead(status, { "content-type": type, ...headers });
        response.end(typeof body === "string" ? body : JSON.stringify(body));
      })
      .catch((error: Error) => response.writeHead(500).end(error.message));
  };
}

/** Listens on a free loopback port for as long as the sandbox lives, and returns the URL. */
export async function listen(sandbox: Sandbox, server: Server): Promise<string> {
  await once(server.listen(0, LOOPBACK), "listening");
  sandbox.onStop(() => server.close().closeAllConnections());
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
}

export function serve(sandbox: Sandbox, handler: Handler): Promise<string> {
  return listen(sandbox, createServer(listenerFor(handler)));
}
