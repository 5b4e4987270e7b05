import { JsonApi } from "../../engine/clients/json-api";
import { freePort, LOOPBACK } from "../ports";
import type { Processes } from "../processes";

/** The account that moto gives to keys it does not know. */
export const MOTO_ACCOUNT = "123456789012";

/** Starts the AWS emulator, and returns its URL. */
export async function startMoto(processes: Processes): Promise<string> {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  await processes.start({
    command: ["moto_server", "-H", LOOPBACK, "-p", String(port)],
    env: { MOTO_ACM_VALIDATION_WAIT: "1" },
    ready: () => new JsonApi(url).request("GET", "/moto-api/data.json"),
  });
  return url;
}
