import type { WebhookEntry } from "../../stacks/config/webhook-schema";
import { TokenHolder } from "../../engine/clients/cluster";
import { note } from "../terminal";
import type { DevDeployment } from "./deployment";
import { LocalServer, writeMaterials } from "./local-server";
import type { Listening } from "./local-server";
import { createStoreCrd } from "./pepr";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export interface SessionProps {
  readonly deployment: DevDeployment;
  readonly entry: WebhookEntry;
  readonly command: string[];
  readonly listening: Listening;
  /** A private folder for the certificate, the key and the kubeconfig. */
  readonly folder: string;
}

/** Keeps the webhook registered for exactly as long as its process serves. */
export class DevSession {
  private request?: "restart" | "stop";
  private wake = (): void => undefined;
  private server?: LocalServer;

  constructor(private readonly props: SessionProps) {}

  restart(): void {
    this.request ??= "restart";
    this.wake();
  }

  private readonly stop = (): void => {
    this.request = "stop";
    this.wake();
  };

  async run(): Promise<void> {
    SIGNALS.forEach((signal) => process.on(signal, this.stop));
    // A closed terminal must not keep the webhook from being unregistered.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
    try {
      for (let first = true; this.request !== "stop"; first = false) await this.serve(first);
    } catch (error) {
      if (this.request !== "stop") throw error;
    } finally {
      note("Unregistering…");
      await this.props.deployment.leave().finally(() => this.server?.stop());
      SIGNALS.forEach((signal) => process.off(signal, this.stop));
    }
  }

  /** One life of the process: until its code changes, or the user stops. */
  private async serve(first: boolean): Promise<void> {
    const { deployment, entry, command, listening, folder } = this.props;
    this.request = undefined;
    const requested = new Promise<void>((resolve) => (this.wake = resolve));
    const materials = await deployment.prepare();
    const { access, route } = materials;
    if (entry.pepr !== undefined) await createStoreCrd(new TokenHolder(access, route, process.env));
    const server = (this.server = new LocalServer(
      entry,
      command,
      listening,
      writeMaterials(folder, materials),
      [access.token, materials.apiPath ?? "", ...materials.key.split("\n")],
    ));

    const serves = await Promise.race([server.serves(), requested]);
    if (serves === false && first) throw new Error("The process ended before it served.");
    if (serves) {
      await deployment.register();
      note(`Registered, and serving on port ${listening.port}. Ctrl-C stops.`);
      await Promise.race([server.ended, requested]);
    }
    if (this.request === "stop") return;
    await deployment.unregister();
    note(
      this.request
        ? "Restarting…"
        : "The process ended, so it is unregistered until its code changes.",
    );
    await server.stop();
    await requested;
  }
}
