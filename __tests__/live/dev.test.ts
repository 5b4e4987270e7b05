import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { parse } from "yaml";
import { waitFor } from "../../engine/clients/wait";
import { freePort } from "../../sandbox/ports";
import { useSandbox } from "../support/live";
import { expectPolicy, forbidden, peprProject, registrations } from "../support/pepr";
import { proxiedKubeconfig } from "../support/proxy";

const live = useSandbox(async (sandbox) => {
  const cluster = await sandbox.startKubernetes();
  const project = await peprProject(sandbox, cluster);
  const [dev, ownDev] = [{ host: "127.0.0.1" }, { host: "localhost" }];
  [dev.port, ownDev.port] = [await freePort(), await freePort()];
  const rules = [
    { apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] },
  ];
  project.workspace.write(
    project.config({ dev }, { own: { dev: ownDev, validating: [{ path: "/v", rules }] } }),
  );
  return { cluster, project, dev };
});

function startDev(args) {
  const process = live.project.workspace.keyturn(["dev", "lab-webhooks", ...args], {
    reject: false,
    forceKillAfterDelay: false,
  });
  let log = "";
  process.all.on("data", (chunk) => (log += chunk));
  live.sandbox.onStop(() => process.kill("SIGTERM") && process);
  const said = (text, times = 1) =>
    waitFor(text, () => log.split(text).length > times, 120).catch(() => {
      throw new Error(`no "${text}" in:\n${log.slice(-3000)}`);
    });
  return { process, said };
}

const listens = (host, port) =>
  new Promise((resolve) => {
    const socket = connect(port, host).on("error", () => resolve(false));
    socket.on("connect", () => resolve(Boolean(socket.destroy())));
  });

test("it asks before it touches the cluster", async () => {
  const args = ["dev", "lab-webhooks", "policy"];
  const declined = await live.project.workspace.keyturn(args, { input: "n\n", reject: false });
  expect(declined).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Nothing was changed"),
  });
  expect((await live.cluster.request("GET", "/api/v1/namespaces/pepr-system")).status).toBe(404);
});

test("it runs the module here, rebuilds it on a change, and unregisters at the end", async () => {
  const { cluster, project, dev } = live;
  const { process, said } = startDev(["policy", "--yes"]);
  await said("Registered");
  await expectPolicy(cluster);
  expect([await listens(dev.host, dev.port), await listens("127.0.0.2", dev.port)]).toEqual([
    true,
    false,
  ]);
  const hooks = (await registrations(cluster)).flatMap(({ webhooks }) => webhooks);
  expect(hooks.map(({ failurePolicy }) => failurePolicy)).toEqual(["Ignore", "Ignore"]);
  expect((await cluster.get("/apis/apps/v1/deployments")).items).toEqual([]);
  const folder = join(project.workspace.dir, ".keyturn", "dev", "lab-webhooks.policy");
  expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o77)).toEqual([
    0, 0, 0,
  ]);

  project.edit("a Secret", "a vault");
  await said("Registered", 2);
  await waitFor("the new code", async () => (await forbidden(cluster)).includes("in a vault"), 10);

  process.kill("SIGINT");
  expect((await process).exitCode).toBe(0);
  expect([await registrations(cluster), existsSync(folder)]).toEqual([[], false]);
  expect((await cluster.get("/api/v1/namespaces/pepr-system/secrets")).items).toEqual([]);
  expect(await listens(dev.host, dev.port)).toBe(false);
});

test("it runs a command, and leaves no webhook pointing at one that has stopped", async () => {
  const code = live.sandbox.folder("code");
  const write = (message) =>
    writeFileSync(
      join(code, "server.js"),
      `const { env } = process;
      const read = require("fs").readFileSync;
      require("https").createServer({ cert: read(env.SSL_CERT_PATH), key: read(env.SSL_KEY_PATH) }, async (request, reply) => {
        if (request.method === "GET") return reply.end();
        const review = await require("stream/consumers").json(request);
        if (review.request.namespace === "legacy") process.exit(1);
        const response = { uid: review.request.uid, allowed: false, status: { message: "${message}" } };
        reply.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
      }).listen(env.PORT, env.HOST);`,
    );
  const answers = (text) =>
    waitFor(text, async () => (await forbidden(live.cluster)).includes(text), 10);
  write("first");
  const { process, said } = startDev([
    "own",
    "--yes",
    "--watch",
    code,
    "--",
    "node",
    join(code, "server.js"),
  ]);
  await said("Registered");
  await answers("first");

  expect(await forbidden(live.cluster, "legacy")).toBe("plain");
  await said("The process ended");
  expect(await registrations(live.cluster)).toEqual([]);
  write("second");
  await said("Registered", 2);
  await answers("second");

  process.kill("SIGTERM");
  await process;
  expect(await registrations(live.cluster)).toEqual([]);
});

test("the process reaches the cluster the way that the file's kubeconfig does", async () => {
  const { workspace } = live.project;
  const config = parse(workspace.read());
  config.clusters.lab.kubeconfig = { path: await proxiedKubeconfig(live) };
  workspace.write(config);
  await workspace.keyturn(["remove", "lab", "--forget"]);

  const { process, said } = startDev(["policy", "--yes", "--", "kubectl", "auth", "whoami"]);
  await said("system:serviceaccount:pepr-system:pepr-");
  expect((await process).stderr).toContain("The process ended before it served");
});
