import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { inspect } from "node:util";
import { accessOfProvider } from "../../../engine/clients/cluster-access";
import { kubeconfigFor } from "../../../engine/clients/kubeconfig";
import { Kubernetes } from "../../../engine/clients/kubernetes";
import { selfSigned, useServers } from "../../support/servers";
import { tempFolder } from "../../support/synth";

const SECRET = "correct-horse-battery";
const V1 = "client.authentication.k8s.io/v1";
const servers = useServers();
const pair = selfSigned("/CN=a");
const echo = ({ headers, socket }) => ({ body: { ...headers, certified: socket.authorized } });
let answer, cluster;

beforeAll(async () => {
  const options = { ca: pair.cert, requestCert: true, rejectUnauthorized: false };
  const server = await servers.https(pair, (request) => answer(request), options);
  cluster = { server, "certificate-authority-data": btoa(pair.cert) };
});
beforeEach(() => void (answer = echo));

const through = (block, dir = tempFolder(), env = {}) =>
  new Kubernetes(accessOfProvider(block, dir, env), env);
const as = (user, files = {}) =>
  through(
    { config_path: "config" },
    tempFolder({ config: kubeconfigFor(cluster, user), ...files }),
  );
const sent = async (client) => (await client.get("/api")).authorization;
const failureOf = (work) => work.then(() => "no failure", inspect);

describe("reading", () => {
  function pages(expiries) {
    const asked = [];
    answer = ({ url, headers }) => {
      const query = Object.fromEntries(new URLSearchParams(url.split("?")[1]));
      asked.push({ ...query, accept: headers.accept });
      if (!query.continue) return { body: { items: [1, 2], metadata: { continue: "a+b" } } };
      return expiries-- > 0
        ? { status: 410, body: { message: "too old" } }
        : { body: { items: [3] } };
    };
    return asked;
  }

  test("a list is paged with its selectors, and starts again when its snapshot expires", async () => {
    const asked = pages(1);
    const options = { metadataOnly: true, labelSelector: "a in (b)", fieldSelector: "type=c" };
    expect(await as({}).list("/things", options)).toEqual([1, 2, 3]);
    expect(asked.map((query) => query.continue)).toEqual([undefined, "a+b", undefined, "a+b"]);
    expect(asked[3]).toMatchObject({
      limit: "500",
      labelSelector: "a in (b)",
      fieldSelector: "type=c",
    });
    expect(asked[3].accept).toContain("as=PartialObjectMetadataList");
  });

  test("a list that always expires fails", async () => {
    pages(Infinity);
    await expect(as({}).list("/things")).rejects.toThrow("answered 410 for /things (too old)");
  });

  test("a missing object is nothing, but a missing list or a web page is a failure", async () => {
    answer = () => ({ status: 404, body: {} });
    expect(await as({}).get("/thing")).toBeUndefined();
    await expect(as({}).list("/things")).rejects.toThrow("answered 404");
    answer = () => ({ body: "<p>Sign in</p>" });
    await expect(as({}).get("/thing")).rejects.toThrow("not an answer from Kubernetes");
  });

  test("a busy server is asked again", async () => {
    answer = () => (answer = echo) && { status: 429 };
    expect(await sent(as({ token: "a" }))).toBe("Bearer a");
  });

  test("a refusal gives the server's reason without the token", async () => {
    answer = ({ headers }) => ({
      status: 403,
      body: { message: `no to ${headers.authorization}` },
    });
    await expect(as({ token: SECRET }).get("/a")).rejects.toThrow("(no to Bearer (hidden))");
  });
});

describe("a kubeconfig", () => {
  const oidc = (exp) => {
    const token = `e30.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.a`;
    return [token, { "auth-provider": { name: "oidc", config: { "id-token": token } } }];
  };

  test("gives a token from a file, a password or an OIDC token", async () => {
    expect(await sent(as({ tokenFile: "token" }, { token: "a\n" }))).toBe("Bearer a");
    expect(await sent(as({ username: "a", password: "b" }))).toBe(`Basic ${btoa("a:b")}`);
    const [token, user] = oidc(Date.now());
    expect(await sent(as(user))).toBe(`Bearer ${token}`);
    await expect(sent(as(oidc(1)[1]))).rejects.toThrow("run any kubectl command");
  });

  test("sends no credential without TLS", async () => {
    expect(await sent(through({ host: await servers.http(echo), token: "a" }))).toBeUndefined();
  });

  test("is merged with others: the first wins, and paths stay with their file", async () => {
    const users = [{ name: "keyturn", user: { tokenFile: "token" } }];
    const first = tempFolder({ config: JSON.stringify({ users }), token: "first" });
    const second = tempFolder({ config: kubeconfigFor(cluster, { token: "second" }) });
    const paths = [tempFolder(), first, second].map((dir) => join(dir, "config"));
    expect(await sent(through({ config_paths: paths }))).toBe("Bearer first");
    const env = { KUBE_CONFIG_PATHS: paths.reverse().join(delimiter) };
    expect(await sent(through(undefined, first, env))).toBe("Bearer second");
  });

  test("is parsed once for clients that share it", async () => {
    const dir = tempFolder({ config: kubeconfigFor(cluster, { token: "a" }) });
    const access = accessOfProvider({ config_path: "config" }, dir, {});
    const shared = { kubeconfigs: new Map() };
    await sent(new Kubernetes(access, {}, shared));
    writeFileSync(join(dir, "config"), "{");
    expect(await sent(new Kubernetes(access, {}, shared))).toBe("Bearer a");
  });

  test.each([
    [() => `users:\n- token: ${SECRET}\n  a: [${SECRET}: }`, "correct it near line 3"],
    [() => `token: *${SECRET}`, "not valid YAML"],
    [() => SECRET, "has no current context"],
    [() => kubeconfigFor({}, { token: SECRET }), 'no server for the context "keyturn"'],
    [() => kubeconfigFor(cluster, { token: `${SECRET}\nmore` }), "Invalid character"],
    [() => kubeconfigFor(cluster, { "client-key-data": btoa(SECRET) }), "cannot be reached"],
    [() => kubeconfigFor(cluster, { "client-key": "gone" }), "no such file"],
    [() => kubeconfigFor({ ...cluster, "proxy-url": `http://a:${SECRET}@[` }, {}), "not a URL"],
    [() => kubeconfigFor(cluster, { "auth-provider": { name: "gcp" } }), "use an exec plugin"],
  ])("that is broken is never quoted (%#)", async (text, message) => {
    const failure = await failureOf(sent(as({}, { config: text() })));
    expect(failure).toContain(message);
    expect(failure).not.toContain(SECRET);
  });
});

describe("an exec plugin", () => {
  /** The plugin logs each run, and then runs `code`, where `runs` counts them. */
  function plugin(code, exec = {}, user = {}) {
    const script = `#!/usr/bin/env node
      const fs = require("fs"), log = __dirname + "/log";
      fs.appendFileSync(log, JSON.stringify(process.env) + "\\n");
      const runs = fs.readFileSync(log, "utf8").trim().split("\\n").length;
      const give = (status) => console.log(JSON.stringify({ status }));
      ${code}`;
    const config = kubeconfigFor(cluster, {
      ...user,
      exec: { apiVersion: V1, command: "./plugin", ...exec },
    });
    const dir = tempFolder({ plugin: script, config, log: "" });
    chmodSync(join(dir, "plugin"), 0o755);
    const env = { PATH: dirname(process.execPath), GIVEN: "given", OWN: "given" };
    const log = () => readFileSync(join(dir, "log"), "utf8").split("\n").filter(Boolean);
    const client = through({ config_path: join(dir, "config") }, tempFolder(), env);
    return { client, runs: () => log().map((line) => JSON.parse(line)) };
  }
  const together = (client) => Promise.all(Array.from({ length: 10 }, () => sent(client)));

  test("runs once for many requests, with the given environment and its own", async () => {
    const exec = { env: [{ name: "OWN", value: "own" }], provideClusterInfo: true };
    const { client, runs } = plugin(`give({ token: "t" + runs })`, exec);
    expect(new Set(await together(client))).toEqual(new Set(["Bearer t1"]));
    const [{ KUBERNETES_EXEC_INFO, ...env }, ...more] = runs();
    expect([env, more]).toEqual([expect.objectContaining({ GIVEN: "given", OWN: "own" }), []]);
    expect(env.JEST_WORKER_ID).toBeUndefined();
    expect(JSON.parse(KUBERNETES_EXEC_INFO)).toEqual({
      kind: "ExecCredential",
      apiVersion: V1,
      spec: { interactive: false, cluster },
    });
  });

  test("runs again when its credential expires", async () => {
    const { client } = plugin(
      `give({ token: "t" + runs, expirationTimestamp: new Date(runs > 1 ? 9e12 : 0) })`,
    );
    const tokens = [await sent(client), await sent(client), await sent(client)];
    expect(tokens).toEqual(["Bearer t1", "Bearer t2", "Bearer t2"]);
  });

  test("runs once more after a 401, however many requests got it", async () => {
    const { client, runs } = plugin(`give({ token: "t" + runs })`);
    answer = (request) =>
      request.headers.authorization === "Bearer t1" ? { status: 401 } : echo(request);
    expect(new Set(await together(client))).toEqual(new Set(["Bearer t2"]));
    answer = () => ({ status: 401, body: { message: "Unauthorized" } });
    await expect(sent(client)).rejects.toThrow("sign in again");
    expect(runs()).toHaveLength(3);
  });

  test("may give a client certificate", async () => {
    const status = { clientCertificateData: pair.cert, clientKeyData: pair.key };
    const { client } = plugin(`give(${JSON.stringify(status)})`);
    expect((await client.get("/api")).certified).toBe(true);
  });

  test("is not run beside a token, or for a holder", async () => {
    const [beside, alone] = [plugin("", {}, { token: "a" }), plugin("")];
    expect(await sent(beside.client)).toBe("Bearer a");
    const holder = alone.client.asHolder({ server: "https://127.0.0.1:9", token: "b" });
    expect((await holder.request("GET", "/api")).body.authorization).toBe("Bearer b");
    expect([beside.runs(), alone.runs()]).toEqual([[], []]);
  });

  const complain = (what) => `console.error("bad", ${what}); process.exit(3)`;
  test.each([
    [`console.log("${SECRET}")`, {}, "not JSON"],
    [`give({ other: "${SECRET}" })`, {}, "gave no token"],
    [`console.log("${SECRET}"); process.exit(1)`, { args: [SECRET] }, "exit status 1"],
    [complain("process.env.A"), { env: [{ name: "A", value: SECRET }] }, "3): bad (hidden)"],
    [complain("process.argv[3]"), { args: ["--client-secret", SECRET] }, "3): bad (hidden)"],
    ["", { command: "./gone", args: [SECRET], installHint: "get it" }, "was not found; get it"],
  ])("that fails gives away no secret (%#)", async (code, exec, message) => {
    const { client, runs } = plugin(code, exec);
    const failure = await failureOf(together(client));
    expect(failure).toContain(message);
    expect(failure).not.toContain(SECRET);
    expect(runs().length).toBeLessThan(2);
  });
});

describe("a provider's block", () => {
  const direct = () => ({ host: new URL(cluster.server).host, cluster_ca_certificate: pair.cert });
  const file = (token) => join(tempFolder({ config: kubeconfigFor(cluster, { token }) }), "config");

  test("goes before the KUBE_ variables, which go before the kubeconfig", async () => {
    const env = { KUBE_TOKEN: "variable", KUBE_CONFIG_PATH: file("file") };
    expect(await sent(through({ token: "$${block}" }, "/", env))).toBe("Bearer ${block}");
    expect(await sent(through({}, "/", env))).toBe("Bearer variable");
  });

  test("needs no kubeconfig, and ignores what has nothing to do with connecting", async () => {
    const block = { ...direct(), token: "a", ignore_labels: ["${var.a}"] };
    expect(await sent(through(block))).toBe("Bearer a");
  });

  test("gives way to KUBECONFIG where only Terraform knows a value", async () => {
    const env = { KUBECONFIG: file("a"), KUBE_TOKEN: "for-another-server" };
    const block = { ...direct(), exec: [{ command: "a", args: ["${var.a}"] }] };
    expect(await sent(through(block, "/", env))).toBe("Bearer a");
    await expect(sent(through({ ...block, config_context: "b" }, "/", env))).rejects.toThrow(
      'no context "b"',
    );
    await expect(sent(through(block))).rejects.toThrow("provider's exec; set KUBECONFIG");
  });

  test("never leads to a guess", async () => {
    await expect(sent(through(undefined))).rejects.toThrow("names no cluster; set KUBECONFIG");
  });

  test("is not needed by a holder", async () => {
    const entry = { server: cluster.server, ca_data: btoa(pair.cert), token: "a" };
    const config_path = file("a");
    rmSync(config_path);
    await expect(sent(through({ config_path }))).rejects.toThrow("correct the path");
    expect(await through({ config_path }).asHolder(entry).isAccepted()).toBe(true);
    expect(await through(undefined).asHolder(entry).isAccepted()).toBe(true);
  });
});
