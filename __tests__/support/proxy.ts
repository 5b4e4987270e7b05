import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";
import { listen } from "../../sandbox/servers/http";

/** The path of an administrator's kubeconfig that reaches the cluster only through its `proxy-url`. */
export async function proxiedKubeconfig({ sandbox, cluster }) {
  const { port } = new URL(cluster.server);
  const proxy = createServer().on("connect", (_, client) => {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(port, "127.0.0.1"), client, () => undefined);
  });
  // Nothing listens there, and the certificate does not name it.
  const far = {
    server: "https://127.0.0.2:9",
    "insecure-skip-tls-verify": true,
    "proxy-url": await listen(sandbox, proxy),
  };
  const path = join(sandbox.folder("proxied"), "kubeconfig");
  writeFileSync(path, kubeconfigFor(far, { token: cluster.adminToken }));
  return path;
}
