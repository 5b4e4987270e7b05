import { execa } from "execa";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import {
  accessProject,
  applyAndSettle,
  clusterAndVault,
  editor,
  expectRefused,
  useSandbox,
} from "../support/live";

const live = useSandbox(clusterAndVault);
const logs = { apiGroups: [""], resources: ["pods", "pods/log"], verbs: ["get", "list"] };

const namespace = (name) => live.cluster.request("GET", `/api/v1/namespaces/${name}`);
const phaseOf = async (name) => (await namespace(name)).body.status.phase;

async function expectPurged(project, user) {
  expect((await live.vault.api.request("GET", project.metadataUrl(user))).status).toBe(404);
}

test.concurrent("cdktf deploy delivers scoped kubeconfigs, and cdktf destroy revokes", async () => {
  const project = accessProject(live, "scope");
  const { workspace, terraform } = project;
  const contextName = 'my "${context}" %{x} \\';
  workspace.write(
    project.config({
      createNamespaces: ["shop"],
      admin: { username: "renewer" },
      users: {
        alice: { clusterRole: "edit", namespaces: ["shop"], contextName },
        audit: { clusterRole: "view", clusterWide: true },
        "logs.bot": { namespaces: ["shop", "default"], rules: [logs] },
        nodes: { clusterWide: true, rules: [{ ...logs, resources: ["nodes"] }] },
      },
    }),
  );
  const { all: deployLog } = await workspace.cdktf("deploy", "lab-access");
  expect(await terraform.changes()).toEqual([]);

  const entries = {};
  for (const user of ["alice", "audit", "logs.bot", "nodes", "admin"]) {
    entries[user] = await live.vault.read(project.path(user));
    writeFileSync(join(workspace.dir, user), entries[user].kubeconfig);
  }
  const kubectl = async (user, line) =>
    (await workspace.exec("kubectl", ["--kubeconfig", user, ...line.split(" ")], { reject: false }))
      .all;
  expect(await kubectl("alice", "create configmap made")).toBe("configmap/made created");
  expect(await kubectl("alice", "config current-context")).toBe(contextName);
  expect(await kubectl("audit", "get configmaps -n shop")).toContain("made");
  expect(await kubectl("logs.bot", "get pods -n default")).toContain("No resources found");
  expect(await kubectl("nodes", "get nodes")).toContain("No resources found");
  expect(await kubectl("admin", "get secrets -n scope-access")).toContain("alice-token-v1");
  for (const [user, line] of [
    ["alice", "get configmaps -n default"],
    ["alice", "create token renewer -n scope-access"],
    ["audit", "create configmap no -n shop"],
    ["logs.bot", "get configmaps"],
    ["nodes", "get pods"],
    ...["alice", "audit", "logs.bot", "nodes"].map((u) => [u, "get secrets -n scope-access"]),
  ]) {
    expect(await kubectl(user, line)).toContain("forbidden");
  }

  const contract = { server: live.cluster.server, ca_data: live.cluster.caData };
  const secrets = { kubeconfig: expect.any(String), token: expect.stringMatching(/^eyJ/) };
  expect(entries.alice).toEqual({ ...contract, ...secrets });
  expect(entries.admin).toEqual({ ...contract, ...secrets, username: "renewer" });
  expect(await terraform.outputs()).toEqual({
    vault_paths: Object.fromEntries(
      ["alice", "audit", "logs.bot", "nodes"].map((user) => [user, project.path(user)]),
    ),
  });

  const stateFolder = join(workspace.dir, ".keyturn", "state");
  expect(readFileSync(join(stateFolder, "lab-access.tfstate"), "utf8")).toContain("eyJ");
  expect(statSync(stateFolder).mode & 0o077).toBe(0);
  await execa("git", ["init"], { cwd: workspace.dir });
  const { stdout: seen } = await execa("git", ["status", "--porcelain"], { cwd: workspace.dir });
  expect(seen).not.toContain(".keyturn");

  const { all: destroyLog } = await workspace.cdktf("destroy", "lab-access");
  const json = readFileSync(join(terraform.dir, "cdk.tf.json"), "utf8");
  expect(deployLog + destroyLog + json).not.toContain("eyJ");
  for (const [user, { token }] of Object.entries(entries)) {
    await expectRefused(live.cluster, token);
    await expectPurged(project, user);
  }
  const made = await live.cluster.request("GET", "/api/v1/namespaces/shop/configmaps/made");
  expect([made.status, await phaseOf("shop")]).toEqual([200, "Active"]);
});

test.concurrent("a version rotates one holder, and nothing else rotates anyone", async () => {
  const project = accessProject(live, "rotate");
  const tokens = () => Promise.all(["alice", "bob", "admin"].map(project.workingToken));
  await project.deploy({ admin: {}, users: { alice: editor(), bob: editor() } });
  const [alice, bob, admin] = await tokens();

  const users = { bob: editor({ clusterRole: "view" }), new: editor(), alice: editor() };
  await project.deploy({ admin: {}, users });
  expect(await tokens()).toEqual([alice, bob, admin]);
  const write = ["POST", "/api/v1/namespaces/default/configmaps", { metadata: { name: "b" } }];
  expect((await live.cluster.request(...write, bob)).status).toBe(403);

  users.alice.version = 2;
  const printed = await project.deploy({ admin: {}, users });
  expect(printed).not.toContain("eyJ");
  await expectRefused(live.cluster, alice);
  const [rotated, ...others] = await tokens();
  expect(others).toEqual([bob, admin]);

  delete users.bob;
  await project.deploy({ admin: { version: 2 }, users });
  await Promise.all([admin, bob].map((token) => expectRefused(live.cluster, token)));
  await expectPurged(project, "bob");
  await project.workingToken("admin");
  expect(await project.workingToken("alice")).toBe(rotated);
});

test.concurrent("an overlapping client that rereads Vault never fails", async () => {
  const project = accessProject(live, "overlap");
  const deploy = (version, rotation = "overlap") =>
    project.deploy({ users: { ci: editor({ rotation, version }) } });
  await deploy(1);
  const first = await project.workingToken("ci");

  let raising = true;
  let reads = 0;
  const client = waitFor(
    "the raises",
    async () => {
      await project.workingToken("ci").catch(() => (reads = NaN));
      reads += 1;
      return !raising;
    },
    600,
  );
  await deploy(2);
  const second = await project.token("ci");
  // Past the API server's cache, so that a 200 means something.
  await new Promise((resolve) => setTimeout(resolve, 11_000));
  const list = (token) =>
    live.cluster.request("GET", "/api/v1/namespaces/default/configmaps", undefined, token);
  expect((await list(first)).status).toBe(200);
  await deploy(3);
  raising = false;
  await client;
  expect(reads).toBeGreaterThan(20);
  await expectRefused(live.cluster, first);
  expect((await list(second)).status).toBe(200);

  const third = await project.token("ci");
  await deploy(5);
  await Promise.all([second, third].map((token) => expectRefused(live.cluster, token)));
  await project.workingToken("ci");
});

test.concurrent("switching the kind of rotation leaves a working entry", async () => {
  const project = accessProject(live, "switch");
  const deploy = (rotation) =>
    project.deploy({
      users: { odd: editor({ rotation, version: 3 }), even: editor({ rotation, version: 2 }) },
    });
  const retired = [];
  for (const rotation of ["revoke", "overlap", "revoke"]) {
    await deploy(rotation);
    retired.push(await project.workingToken("odd"), await project.workingToken("even"));
  }
  await Promise.all(retired.slice(0, -2).map((token) => expectRefused(live.cluster, token)));
});

test.concurrent("namespaces are named when missing, and deleted only on request", async () => {
  const project = accessProject(live, "spaces");
  const users = { alice: editor({ namespaces: ["one", "two"] }) };
  const terraform = await project.synth({ users, createNamespaces: ["one"] });
  await expect(terraform.apply()).rejects.toThrow("Missing namespaces: two.");
  expect((await namespace("spaces-access")).status).toBe(404);

  await live.cluster.request("POST", "/api/v1/namespaces", { metadata: { name: "theirs" } });
  const createNamespaces = ["one", "two", "three", "theirs"];
  await project.deploy({ users, createNamespaces });
  await live.cluster.request("DELETE", "/api/v1/namespaces/two");
  await waitFor("the deletion", async () => (await namespace("two")).status === 404);
  await applyAndSettle(terraform);
  expect(await phaseOf("two")).toBe("Active");

  await project.deploy({ users });
  expect(await Promise.all(createNamespaces.map(phaseOf))).toEqual(Array(4).fill("Active"));

  await project.deploy({ users, createNamespaces, deleteNamespaces: true });
  await project.deploy({ users, createNamespaces: ["one", "two"], deleteNamespaces: true });
  expect((await namespace("three")).status).toBe(404);
  expect(await phaseOf("theirs")).toBe("Active");
});
