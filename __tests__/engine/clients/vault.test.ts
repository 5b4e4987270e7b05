import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { VaultClient } from "../../../engine/clients/vault";
import { tempFolder } from "../../support/synth";

const dir = tempFolder({});
const [trusted, key] = [join(dir, "trusted"), join(dir, "key.pem")];
const cert = join(trusted, "cert.pem");
let server;

beforeAll(async () => {
  mkdirSync(trusted);
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  const pair = { key: readFileSync(key), cert: readFileSync(cert) };
  const options = { ...pair, ca: pair.cert, requestCert: true, rejectUnauthorized: false };
  server = createServer(options, ({ url, socket, headers }, response) => {
    const { "x-vault-namespace": active } = headers;
    if (active && !url.endsWith("/active")) {
      return response
        .writeHead(307, { location: `${active}${url}/active`, connection: "close" })
        .end();
    }
    response.writeHead(200, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify({ data: { data: { url, known: socket.authorized } } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
});
afterAll(() => server.close());

const read = (env) =>
  new VaultClient(
    { address: `https://127.0.0.1:${server.address().port}` },
    { VAULT_TOKEN: "a", ...env },
  ).read("teams/kv/ovh/a/b/alice");

test.each([{ VAULT_CACERT: cert }, { VAULT_CAPATH: trusted }, { VAULT_SKIP_VERIFY: "true" }])(
  "Vault is trusted as its own clients would, whatever the mount (%#)",
  async (env) => {
    expect(await read(env)).toEqual({ url: "/v1/teams/kv/data/ovh/a/b/alice", known: false });
  },
);

test("a client certificate is shown, and an unknown server is refused", async () => {
  const env = { VAULT_CLIENT_CERT: cert, VAULT_CLIENT_KEY: key };
  expect((await read({ ...env, VAULT_CACERT: cert })).known).toBe(true);
  await expect(read({ ...env, VAULT_SKIP_VERIFY: "false" })).rejects.toThrow("self-signed");
});

test("a standby's redirect is followed, but not out of TLS", async () => {
  // This server redirects to the address that it is sent as the namespace.
  const redirected = (scheme) =>
    read({ VAULT_CACERT: cert, VAULT_NAMESPACE: `${scheme}://127.0.0.1:${server.address().port}` });
  expect((await redirected("https")).url).toMatch(/alice\/active$/);
  await expect(redirected("http")).rejects.toThrow("unencrypted");
});
