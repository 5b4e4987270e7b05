import { execa } from "execa";
import type { ResultPromise } from "execa";
import { writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { createInterface } from "node:readline";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { readPeprBuild } from "../../lib/pepr/build";
import { environmentOf } from "../../lib/pepr/pepr-module";
import type { WebhookEntry } from "../../stacks/config/webhook-schema";
import { JsonApi } from "../../engine/clients/json-api";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";
import { waitFor } from "../../engine/clients/wait";
import { redact } from "../../engine/redact";
import type { Materials } from "./deployment";
import { peprArguments } from "./pepr";

export interface Listening {
  readonly host: string;
  readonly port: number;
}

/** Loopback stays loopback. Any other host is how the cluster reaches this machine, by any interface. */
export function bindAddressFor(host: string): string {
  if (host === "localhost") return "127.0.0.1";
  return isIP(host) && /^(127\.|::1$)/.test(host) ? host : "0.0.0.0";
}

/** Writes the materials to private files, and returns the environment that names them. */
export function writeMaterials(
  folder: string,
  { cert, key, apiPath, access, route }: Materials,
): NodeJS.ProcessEnv {
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const cluster = {
    server: access.server,
    "certificate-authority-data": access.ca_data,
    "tls-server-name": route?.tlsServerName,
    "insecure-skip-tls-verify": route?.insecure,
    "proxy-url": route?.proxyUrl,
  };
  return {
    SSL_CERT_PATH: write("tls.crt", cert),
    SSL_KEY_PATH: write("tls.key", key),
    KUBECONFIG: write("kubeconfig", kubeconfigFor(cluster, { token: access.token })),
    PEPR_API_PATH: apiPath,
  };
}

/** The webhook's process on this machine. */
export class LocalServer {
  /** Resolves when the process has ended, for whatever reason. */
  readonly ended: Promise<unknown>;
  private readonly child: ResultPromise;
  private hasEnded = false;

  constructor(
    private readonly entry: WebhookEntry,
    command: string[],
    private readonly listening: Listening,
    materials: NodeJS.ProcessEnv,
    secrets: string[],
  ) {
    const build = entry.pepr === undefined ? undefined : readPeprBuild(entry.pepr);
    const pod = build?.admission ?? build?.watcher;
    const pepr = pod && { ...environmentOf(pod), PEPR_MODE: "dev", PEPR_WATCH_MODE: "false" };
    const [program = process.execPath, ...given] = command;
    const args = command.length === 0 && build ? peprArguments(build.bundlePath) : given;
    const env = {
      ...pepr,
      ...entry.env,
      ...materials,
      HOST: listening.host,
      PORT: `${listening.port}`,
    };
    // In a group of its own: it must outlast Ctrl-C until it is unregistered, and stop with its children.
    this.child = execa(program, args, {
      env,
      stdin: "ignore",
      buffer: false,
      detached: true,
      reject: false,
    });
    // Pepr logs its API path.
    for (const stream of ["stdout", "stderr"] as const) {
      const lines = createInterface({ input: this.child[stream] as Readable });
      lines.on("line", (line) => process[stream].write(`${redact(line, process.env, secrets)}\n`));
    }
    this.ended = this.child.then(() => (this.hasEnded = true));
  }

  /** Resolves to whether it came to serve. Pepr answers 404 until it has read its store. */
  async serves(): Promise<boolean> {
    const host = this.listening.host.replace("0.0.0.0", "127.0.0.1");
    const url = `https://${host.includes(":") ? `[${host}]` : host}:${this.listening.port}`;
    const api = new JsonApi(url, { tls: { rejectUnauthorized: false } });
    const answers = async (): Promise<boolean> =>
      (await api.request("GET", "/healthz")).status === 200 || this.entry.pepr === undefined;
    await waitFor(`a server at ${url}`, () => this.hasEnded || answers());
    return !this.hasEnded;
  }

  async stop(): Promise<void> {
    const signal = (name: NodeJS.Signals): void => {
      if (!this.hasEnded && this.child.pid) process.kill(-this.child.pid, name);
    };
    signal("SIGTERM");
    const timer = setTimeout(() => signal("SIGKILL"), 3000);
    await this.ended;
    clearTimeout(timer);
  }
}
