import { createServer } from "node:https";
import type { Server } from "node:https";
import { listen, listenerFor } from "../servers/http";
import type { Sandbox } from "../sandbox";
import type { MountedFiles, Runtime } from "./objects";

export interface KeyPair {
  readonly cert?: Buffer;
  readonly key?: Buffer;
}

export const ADMITTED_LABEL = "admitted-by-sandbox";

function keyPairIn(files: MountedFiles): KeyPair {
  const named = (name: string): Buffer | undefined =>
    [...files].find(([path]) => path.endsWith(name))?.[1];
  return { cert: named("/tls.crt"), key: named("/tls.key") };
}

/** Admits everything, and labels what it mutates. */
const admit = listenerFor(({ url }, body) => {
  const { request, ...review } = JSON.parse(body) as { request: { uid: string } };
  const patch = [{ op: "add", path: "/metadata/labels", value: { [ADMITTED_LABEL]: "yes" } }];
  const mutation = { patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
  const response = { uid: request.uid, allowed: true, ...(url?.startsWith("/mutate") && mutation) };
  // A new handshake for each request, or the API server would never see a change of certificate.
  return { headers: { connection: "close" }, body: { ...review, response } };
});

/** Webhook pods that serve the certificate of their TLS Secret, unless told to serve another. */
export class AdmittingServers {
  /** What the newest pod found in its Secret. */
  mounted: KeyPair = {};
  private held?: KeyPair;
  private readonly servers = new Map<Server, KeyPair>();

  constructor(private readonly sandbox: Sandbox) {}

  readonly runtime: Runtime = async (_, files) => {
    this.mounted = keyPairIn(files);
    const server = createServer(this.held ?? this.mounted, admit);
    this.servers.set(server, this.mounted);
    const { port } = new URL(await listen(this.sandbox, server));
    return { port: Number(port), stop: () => this.servers.delete(server.close()) };
  };

  /** Every pod, present and future, serves this pair. */
  hold(pair: KeyPair): void {
    this.held = pair;
    for (const server of this.servers.keys()) server.setSecureContext(pair);
  }

  /** Every pod serves its own Secret's pair again. */
  reload(): void {
    this.held = undefined;
    for (const [server, pair] of this.servers) server.setSecureContext(pair);
  }
}
