import getPort from "get-port";
import { randomInt } from "node:crypto";

export const LOOPBACK = "127.0.0.1";

/** Below the range that outgoing connections use, so that none takes it before the server binds. */
export function freePort(): Promise<number> {
  const candidates = Array.from({ length: 50 }, () => randomInt(10_000, 32_000));
  return getPort({ host: LOOPBACK, port: candidates });
}
