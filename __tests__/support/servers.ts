import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as httpServer } from "node:http";
import { createServer as httpsServer } from "node:https";
import { connect, createServer as tcpServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createHash } from "node:crypto";
import { listenerFor } from "../../sandbox/servers/http";
import { tempFolder } from "./synth";

/** A self-signed certificate, which is also its own CA. */
export function selfSigned(subject, altNames = "IP:127.0.0.1") {
  const dir = tempFolder();
  const [certFile, keyFile] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  const request = `req -x509 -newkey rsa:2048 -nodes -subj ${subject} -addext subjectAltName=${altNames}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", keyFile, "-out", certFile], {
    stdio: "pipe",
  });
  const [cert, key] = [certFile, keyFile].map((file) => readFileSync(file, "utf8"));
  return { dir, certFile, cert, key };
}

/** Small servers on loopback, which are closed after the test file. */
export function useServers() {
  const open = [];
  afterAll(() => open.forEach((close) => close()));

  async function start(scheme, server) {
    server.on("connection", (socket) => open.push(() => socket.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    open.push(() => server.close());
    return `${scheme}://127.0.0.1:${server.address().port}`;
  }

  /** Whatever is asked for, a proxy leads to `target`, and notes the request in `asked`. */
  const tunnel = (client, target) =>
    pipeline(client, connect(new URL(target).port, "127.0.0.1"), client, () => undefined);

  return {
    start,
    http: (handler) => start("http", httpServer(listenerFor(handler))),
    https: ({ cert, key }, handler, options = {}) =>
      start("https", httpsServer({ cert, key, ...options }, listenerFor(handler))),
    httpProxy: (target, asked = [], status = 200) =>
      start(
        "http",
        httpServer().on("connect", ({ url }, client) => {
          asked.push(url);
          client.write(`HTTP/1.1 ${status} Answer\r\n\r\n`);
          tunnel(client, target);
        }),
      ),
    socksProxy: (target, asked = []) =>
      start(
        "socks5",
        tcpServer(async (client) => {
          await once(client, "data");
          client.write(Buffer.from([5, 0]));
          const [request] = await once(client, "data");
          asked.push(request.subarray(5, -2).toString());
          client.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
          tunnel(client, target);
        }),
      ),
  };
}

export const OVH_KEYS = {
  OVH_APPLICATION_KEY: "fake-application",
  OVH_APPLICATION_SECRET: "fake-application-secret",
  OVH_CONSUMER_KEY: "fake-consumer",
};

/** OVH's API, with a clock of its own. It gives the kubeconfig of p/k to a signature or a token. */
export function ovhApi(content) {
  const time = 1_700_000_000;
  return ({ method, url, headers }, body) => {
    if (url === "/1.0/auth/time") return { body: time };
    const { OVH_APPLICATION_KEY, OVH_APPLICATION_SECRET, OVH_CONSUMER_KEY } = OVH_KEYS;
    const signed = `${OVH_APPLICATION_SECRET}+${OVH_CONSUMER_KEY}+${method}+http://${headers.host}${url}+${body}+${time}`;
    const expected = {
      application: OVH_APPLICATION_KEY,
      consumer: OVH_CONSUMER_KEY,
      timestamp: String(time),
      signature: `$1$${createHash("sha1").update(signed).digest("hex")}`,
    };
    const known =
      headers.authorization === "Bearer fake-access-token" ||
      Object.entries(expected).every(([name, value]) => headers[`x-ovh-${name}`] === value);
    if (!known) {
      return {
        status: 403,
        body: { message: `Invalid signature of ${headers["x-ovh-consumer"]}` },
      };
    }
    const exists = `${method} ${url}` === "POST /1.0/cloud/project/p/kube/k/kubeconfig";
    return exists ? { body: { content } } : { status: 404, body: { message: "No such cluster" } };
  };
}
