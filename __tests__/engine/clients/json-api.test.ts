import { execa } from "execa";
import { createServer } from "node:http";
import { join } from "node:path";
import { JsonApi } from "../../../engine/clients/json-api";
import { proxyFor } from "../../../engine/clients/proxy";
import { VaultClient } from "../../../engine/clients/vault";
import { CHECKOUT } from "../../../sandbox/workspace";
import { selfSigned, useServers } from "../../support/servers";

const servers = useServers();
const pair = selfSigned("/CN=a", "DNS:far.invalid,IP:127.0.0.2");
const tls = { ca: pair.cert };
let target;
beforeAll(async () => {
  target = await servers.https(pair, ({ socket }) => ({ body: { port: socket.remotePort } }));
});
const get = (url, options) => new JsonApi(url, options).request("GET", "/");

test.each([
  ["https://a.example.com", "", true],
  ["https://a.example.com", "*", false],
  ["https://a.example.com", "other, example.com", false],
  ["https://example.com", ".example.com", true],
  ["https://a.example.com", "*.example.com", false],
  ["https://badexample.com", "example.com", true],
  ["https://example.com", "example.com:443", false],
  ["https://example.com:6443", "example.com:443", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
  ["https://[fd00::1]", "fd00::/8", false],
  ["https://localhost:6443", "", false],
  ["https://127.example.com", "", true],
  ["http://example.com", "", false],
])("%s with NO_PROXY=%s is proxied: %s", (url, no_proxy, proxied) => {
  const found = proxyFor(new URL(url), { HTTPS_PROXY: "proxy:3128", no_proxy });
  expect(found).toBe(proxied ? "http://proxy:3128" : undefined);
});

test.each(["httpProxy", "socksProxy"])(
  "a %s looks the name up, and is used again",
  async (kind) => {
    const asked = [];
    const env = { HTTPS_PROXY: await servers[kind](target, asked) };
    const api = new JsonApi("https://far.invalid", { tls, env });
    expect(await api.request("GET", "/")).toEqual(await api.request("GET", "/"));
    expect(asked).toEqual([expect.stringMatching(/^far\.invalid/)]);
  },
);

test("through a proxy, the certificate must name the server's own address", async () => {
  const proxyUrl = await servers.httpProxy(target);
  expect((await get("https://127.0.0.2:9", { tls, proxyUrl })).status).toBe(200);
  await expect(get("https://127.0.0.3:9", { tls, proxyUrl })).rejects.toThrow("does not match");
});

test.each(["far.invalid", "127.0.0.2"])(
  "the TLS name %s replaces the URL's",
  async (servername) => {
    expect((await get(target, { tls: { ...tls, servername } })).status).toBe(200);
    await expect(get(target, { tls })).rejects.toThrow("does not match");
  },
);

test("a proxy's refusal is not taken for the server's answer", async () => {
  const proxyUrl = await servers.httpProxy(target, [], 404);
  await expect(get("https://far.invalid", { proxyUrl })).rejects.toThrow("the proxy answered 404");
});

test("broken JSON is not quoted", async () => {
  const headers = { "content-type": "application/json" };
  const url = await servers.http(() => ({ headers, body: "hush-hush" }));
  await expect(get(url)).rejects.toThrow(/\(its answer is not valid JSON\)$/);
});

test("a connection that the server has dropped is replaced", async () => {
  const used = new Set();
  const server = createServer(({ socket }, response) =>
    used.has(socket) ? socket.destroy() : used.add(socket) && response.end(),
  );
  const api = new JsonApi(await servers.start("http", server));
  await api.request("GET", "/");
  expect([(await api.request("GET", "/")).status, used.size]).toEqual([200, 2]);
});

test("idle connections do not keep the process alive", async () => {
  const proxies = [undefined, await servers.httpProxy(target), await servers.socksProxy(target)];
  const script = `
    const { JsonApi } = require(${JSON.stringify(join(CHECKOUT, "dist/engine/clients/json-api"))});
    const tls = { rejectUnauthorized: false };
    const get = (proxyUrl) => new JsonApi("${target}", { tls, proxyUrl }).request("GET", "/");
    Promise.all(${JSON.stringify(proxies)}.map(get)).then(() => {
      setTimeout(() => process.exit(1), 1000).unref();
    });`;
  await execa(process.execPath, ["-e", script]);
});

test("after one failed connection, Vault is not tried again", async () => {
  let tries = 0;
  const server = createServer(({ socket }) => ++tries && socket.destroy());
  const vault = new VaultClient(
    { address: await servers.start("http", server) },
    { VAULT_TOKEN: "a" },
  );
  const failure = await vault.read("secret/a/b/c/d").catch((error) => error);
  await expect(vault.purge("secret/a/b/c/e")).rejects.toBe(failure);
  expect([tries, failure.message]).toEqual([1, expect.stringContaining("cannot be reached")]);
});
