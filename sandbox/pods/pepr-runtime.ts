import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { TokenHolder } from "../../engine/clients/cluster";
import { JsonApi } from "../../engine/clients/json-api";
import { writeMaterials } from "../../cli/dev/local-server";
import { createStoreCrd, peprArguments } from "../../cli/dev/pepr";
import { freePort, LOOPBACK } from "../ports";
import type { Sandbox } from "../sandbox";
import type { Kubernetes } from "../servers/kubernetes";
import type { Runtime } from "./objects";

/** A new handshake for each request, or the API server would never see a change of certificate. */
const NO_KEEP_ALIVE = `
const https = require("node:https");
const { createServer } = https;
https.createServer = (...args) => Object.assign(createServer(...args), { maxRequestsPerSocket: 1 });`;

/**
 * Does what Pepr's image does, from the pod's own spec, Secrets and account. Its controller only works
 * under /app, so the module runs directly, with Pepr taken from `nodeModules`.
 */
export function peprRuntime(sandbox: Sandbox, cluster: Kubernetes, nodeModules: string): Runtime {
  return async ({ metadata, spec }, files) => {
    const dir = sandbox.folder("pod");
    const [{ args = [], env = [] }] = spec.containers;
    const code = gunzipSync(files.get(`/app/load/module-${args[1]}.js.gz`) ?? "");
    if (createHash("sha256").update(code).digest("hex") !== args[1])
      throw new Error("a wrong hash");
    const [module, preload] = [join(dir, "module.js"), join(dir, "preload.js")];
    writeFileSync(module, code);
    writeFileSync(preload, NO_KEEP_ALIVE);

    const account = `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${spec.serviceAccountName}`;
    const { body } = await cluster.request<{ status: { token: string } }>(
      "POST",
      `${account}/token`,
      {},
    );
    const access = { server: cluster.server, ca_data: cluster.caData, token: body.status.token };
    await createStoreCrd(new TokenHolder(access));

    const text = (path: string): string => files.get(path)?.toString() ?? "";
    const [cert, key] = [text("/etc/certs/tls.crt"), text("/etc/certs/tls.key")];
    const port = await freePort();
    const probe = new JsonApi(`https://${LOOPBACK}:${port}`, {
      tls: { rejectUnauthorized: false },
    });
    const server = {
      command: [process.execPath, "--require", preload, ...peprArguments(module)],
      env: {
        ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
        ...writeMaterials(dir, { cert, key, apiPath: text("/app/api-path/value"), access }),
        ...{ HOST: LOOPBACK, PORT: `${port}`, NODE_PATH: nodeModules },
      },
      ready: async () => (await probe.request("GET", "/healthz")).status === 200,
      seconds: 30,
    };
    // Now and then Pepr never hears from its store. The kubelet's liveness probe would restart it too.
    const running = await sandbox.processes
      .start(server)
      .catch(() => sandbox.processes.start(server));
    return { port, stop: () => running.stop(), log: () => running.log() };
  };
}
