import { spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { waitFor } from "../engine/clients/wait";

/** The server dies when its input closes, and so outlives this process in no case, SIGKILL included. */
const UNTIL_INPUT_CLOSES = 'exec 3<&0; (trap "" INT TERM; read _ <&3; kill -9 $$) & exec "$@"';

export interface ServerSpec {
  readonly command: string[];
  readonly env?: NodeJS.ProcessEnv;
  readonly ready: () => Promise<unknown>;
  /** How long it may take to get ready. */
  readonly seconds?: number;
}

export interface Running {
  log(): string;
  stop(): Promise<void>;
}

/** Starts servers, and stops only those that it started. */
export class Processes {
  private readonly running: Running[] = [];

  constructor(
    readonly dir: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  async start({ command, env, ready, seconds = 120 }: ServerSpec): Promise<Running> {
    const name = basename(command[0] ?? "");
    const logFile = join(this.dir, `${name}-${this.running.length}.log`);
    const output = openSync(logFile, "a");
    const child = spawn("/bin/sh", ["-c", UNTIL_INPUT_CLOSES, name, ...command], {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: ["pipe", output, output],
    });
    closeSync(output);
    const server = { log: () => readFileSync(logFile, "utf8"), stop: () => stop(child) };
    this.running.push(server);

    const failure = await waitFor(name, () => hasEnded(child) || ready(), seconds).then(
      () => hasEnded(child) && `${name} ended`,
      (error: Error) => error.message,
    );
    if (!failure) return server;
    await server.stop();
    throw new Error(`${failure}:\n${server.log().slice(-2000)}`);
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.running.map((server) => server.stop()));
  }
}

function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

async function stop(child: ChildProcess): Promise<void> {
  if (hasEnded(child)) return;
  child.kill("SIGKILL");
  await once(child, "exit");
}
