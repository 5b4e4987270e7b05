import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Vault } from "../../sandbox/servers/vault";
import { faults, json } from "../support/commands";
import {
  accessProject,
  applyAndSettle,
  clusterAndVault,
  editor,
  READ_ONLY,
  useSandbox,
} from "../support/live";

const live = useSandbox(clusterAndVault);
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const statuses = async (workspace) =>
  (await json(workspace, "status")).rows.map(
    ({ name, location, status }) => `${name ?? location} ${status}`,
  );

test.concurrent("rotate --apply rotates one user, and leaves other edits pending", async () => {
  const project = accessProject(live, "one");
  const { workspace, terraform } = project;
  await project.deploy({ users: { alice: editor(), bob: editor(), gone: editor() } });
  const [alice, bob] = await Promise.all(["alice", "bob"].map(project.workingToken));
  const users = { alice: editor(), bob: editor({ version: 2 }), new: editor() };
  workspace.write(project.config({ users }));
  const file = workspace.read();

  const args = ["rotate", "lab-access", "alice", "--apply"];
  const declined = await workspace.keyturn(args, { input: "\n", reject: false });
  expect(declined.stderr).toMatch(/replace +kubernetes_service_account_v1.*alice/);
  expect([declined.exitCode, workspace.read(), await project.token("alice")]).toEqual([
    1,
    file,
    alice,
  ]);

  const { all } = await workspace.keyturn(args, { input: "y\n" });
  expect(all).toMatch(/Old tokens seen refused: 1.*Commit keyturn.yaml/);
  expect(all).not.toContain("eyJ");
  expect(await live.cluster.signIn(alice)).toBe(401);
  await project.workingToken("alice");
  expect(await project.workingToken("bob")).toBe(bob);
  await project.workingToken("gone");
  expect(await statuses(workspace)).toEqual([
    "alice ok",
    "bob pending",
    "new undeployed",
    `${project.path("gone")} removed`,
  ]);

  // What is left in cdktf.out is the whole stack, with alice's part done.
  const pending = (await terraform.changes()).map(
    ({ address }) => /user-(\w+?)_|$/.exec(address)[1],
  );
  expect(new Set(pending)).toEqual(new Set(["bob", "new", "gone", undefined]));
  expect(readdirSync(join(workspace.dir, ".keyturn", "run"))).toEqual([]);

  workspace.write(file);
  expect(await json(workspace, "status")).toMatchObject({
    exitCode: 1,
    rows: { 0: { status: "stale" } },
  });
  workspace.write(
    project.config({ users: { ...users, alice: editor({ clusterRole: "view", version: 2 }) } }),
  );
  expect(await json(workspace, "rotate lab-access alice --apply --yes")).toMatchObject({
    exitCode: 1,
    fileWritten: false,
    error: expect.stringMatching(/not the rotation:\s+replace +kubernetes_role_binding/),
  });
});

test.concurrent("--revoke ends an overlap, and takes all that a wide role could read", async () => {
  const project = accessProject(live, "leak");
  const users = {
    ci: editor({ rotation: "overlap" }),
    owner: { clusterRole: "edit", clusterWide: true },
  };
  await project.deploy({ admin: { username: "renewer" }, users });
  const rotate = (line) => json(project.workspace, `rotate lab-access ${line} --apply --yes`);
  const first = await project.workingToken("ci");

  expect((await rotate("ci")).rotated).toEqual([
    { name: "ci", kind: "token", from: 1, to: 2, oldStillWorks: true },
  ]);
  const held = [first, ...(await Promise.all(["ci", "owner", "admin"].map(project.workingToken)))];
  const signIns = () => Promise.all(held.map((token) => live.cluster.signIn(token)));
  expect(await signIns()).toEqual([200, 200, 200, 200]);

  const { rotated, oldTokensRefused } = await rotate("owner --revoke");
  expect(rotated.map(({ name, to }) => `${name} ${to}`)).toEqual(["ci 4", "owner 2", "admin 2"]);
  expect([oldTokensRefused, await signIns()]).toEqual([4, [401, 401, 401, 401]]);
  expect([await faults(project.workspace), await project.terraform.changes()]).toEqual([{}, []]);
});

test.concurrent("--revoke goes by what is deployed, whatever was edited since", async () => {
  const project = accessProject(live, "edits");
  const { workspace } = project;
  const ci = editor({ rotation: "overlap", version: 2 });
  const ops = { clusterRole: "edit", clusterWide: true };
  await project.deploy({ users: { ci, raised: ci, alice: editor(), ops } });
  const held = await Promise.all(["ci", "raised", "alice", "ops"].map(project.workingToken));
  const users = {
    ci: editor({ version: 2 }),
    raised: { ...ci, version: 3 },
    alice: editor({ expiresAfter: "1h" }),
    ops: { clusterRole: "view", namespaces: ["default"] },
  };
  workspace.write(project.config({ users }));

  await json(workspace, "rotate lab-access alice --revoke --apply --yes");
  const { next } = await json(workspace, "rotate lab-access ops --revoke --resume --yes");
  expect(await Promise.all(held.map((token) => live.cluster.signIn(token)))).toEqual([
    401, 401, 401, 401,
  ]);
  expect(next).toContain("cdktf deploy");
  await applyAndSettle(project.terraform);
  expect(await faults(workspace)).toEqual({});
});

test.concurrent("edits to the rotated user, or to the project's name, stay pending", async () => {
  const project = accessProject(live, "held");
  const users = { alice: editor() };
  await project.deploy({ users });
  const token = await project.workingToken("alice");
  const edits = [
    [project.config({ users, requesterId: "other" }), "", /alice moves from/],
    [project.config({ users: { alice: editor({ rotation: "overlap" }) } }), "", /ends the current/],
    [{ ...project.config({ users }), name: "held2" }, " --revoke", /kubernetes_namespace/],
  ];
  for (const [config, flag, error] of edits) {
    project.workspace.write(config);
    expect(
      await json(project.workspace, `rotate lab-access alice --apply --yes${flag}`),
    ).toMatchObject({ fileWritten: false, error: expect.stringMatching(error) });
  }
  expect(await project.workingToken("alice")).toBe(token);
});

test.concurrent(
  "with Vault down only --revoke goes on, and one command finishes the job",
  async () => {
    const vault = await Vault.start(live.sandbox.processes);
    const project = accessProject({ ...live, vault }, "sealed", { env: vault.env });
    const { workspace } = project;
    await project.deploy({ users: { alice: editor() } });
    const old = await project.workingToken("alice");

    const { next } = await vault.whileSealed(async () => {
      const plain = await json(workspace, "rotate lab-access alice --apply --yes");
      expect(plain).toMatchObject({ exitCode: 1, fileWritten: false });
      const revoked = await json(workspace, "rotate lab-access alice --revoke --apply --yes");
      expect(revoked).toMatchObject({ exitCode: 1, applied: false, oldTokensRefused: 1 });
      expect(await live.cluster.signIn(old)).toBe(401);
      return revoked;
    });
    expect((await faults(workspace)).alice).toContain("a token that the cluster refuses");
    expect(await statuses(workspace)).toEqual(["alice pending"]);
    const finish = (command) => json(workspace, `${command.replace("keyturn ", "")} --yes`);
    expect(await finish(next)).toMatchObject({ exitCode: 0, applied: true });
    await project.workingToken("alice");

    const env = { VAULT_TOKEN: await vault.tokenWith(READ_ONLY) };
    const refused = await json(workspace, "rotate lab-access alice --apply --yes", { env });
    expect(refused).toMatchObject({
      exitCode: 1,
      next: "keyturn rotate lab-access alice --resume",
    });
    await finish(refused.next);
    await project.workingToken("alice");
    expect(await project.terraform.changes()).toEqual([]);
  },
);

test.concurrent(
  "verify catches each thing that is broken by hand, and changes nothing",
  async () => {
    const project = accessProject(live, "proof");
    const { cluster, vault } = live;
    const rules = [{ apiGroups: [""], resources: ["pods", "pods/log"], verbs: ["get", "list"] }];
    const names = ["missing", "edited", "dead", "swapped", "unbound", "nosy", "fine"];
    const users = {
      ...Object.fromEntries(names.map((name) => [name, editor()])),
      narrowed: { rules, namespaces: ["default"] },
      viewer: { clusterRole: "view", clusterWide: true },
    };
    await project.deploy({ admin: {}, users });
    const put = (user, data) => vault.api.request("PUT", project.dataUrl(user), { body: { data } });

    await vault.purge(project.path("missing"));
    await put("edited", { ...(await vault.read(project.path("edited"))), kubeconfig: "{" });
    await put("swapped", await vault.read(project.path("fine")));
    await cluster.request("DELETE", `${project.home}/serviceaccounts/dead`);
    await cluster.request("DELETE", `${RBAC}/namespaces/default/rolebindings/proof-access:unbound`);
    await cluster.request("PATCH", `${RBAC}/namespaces/default/roles/proof-access:narrowed`, {
      rules: [{ ...rules[0], verbs: ["get"] }],
    });
    await cluster.request("POST", `${RBAC}/namespaces/proof-access/rolebindings`, {
      metadata: { name: "extra" },
      roleRef: { kind: "ClusterRole", name: "edit" },
      subjects: [{ kind: "ServiceAccount", name: "nosy" }],
    });

    const state = () =>
      readFileSync(join(project.workspace.dir, ".keyturn/state/lab-access.tfstate"), "utf8");
    const before = state();
    expect(await faults(project.workspace)).toEqual({
      missing: expect.stringMatching(/has no entry at .*: run cdktf deploy lab-access/),
      edited: expect.stringContaining("was edited"),
      dead: expect.stringContaining("the cluster refuses"),
      swapped: expect.stringContaining("signs in as system:serviceaccount:proof-access:fine"),
      unbound: expect.stringContaining("lacks the role edit in default"),
      narrowed: expect.stringContaining("cannot list pods in default"),
      nosy: expect.stringContaining("can get secrets in proof-access"),
    });
    expect(state()).toBe(before);
    await applyAndSettle(project.terraform);
    expect(Object.keys(await faults(project.workspace))).toEqual(["nosy"]);
  },
);

test.concurrent("remove destroys a stack that has already left the file", async () => {
  const project = accessProject(live, "left");
  const { workspace } = project;
  await project.deploy({
    createNamespaces: ["kept"],
    users: { alice: editor({ expiresAfter: "1d" }) },
  });
  const token = await project.token("alice");
  workspace.write({ name: "left" });
  await expect(workspace.keyturn(["synth"])).rejects.toThrow(
    "lab-access is no longer in the configuration",
  );

  expect((await workspace.keyturn(["remove", "lab"], { input: "", reject: false })).exitCode).toBe(
    1,
  );
  expect(await project.token("alice")).toBe(token);
  expect(await json(workspace, "remove lab --yes")).toMatchObject({
    exitCode: 0,
    destroyed: ["lab-access"],
  });
  expect([await live.cluster.signIn(token), await live.vault.read(project.path("alice"))]).toEqual([
    401,
    undefined,
  ]);
  expect((await live.cluster.get("/api/v1/namespaces/kept")).status.phase).toBe("Active");
  await workspace.keyturn(["synth"]);
});

test.concurrent(
  "remove purges Vault when the cluster is gone, and ends only on that word",
  async () => {
    const project = accessProject(live, "gone");
    const { workspace } = project;
    const path = join(workspace.dir, "kubeconfig");
    const kubeconfig = readFileSync(live.cluster.kubeconfig, "utf8");
    writeFileSync(path, kubeconfig);
    const config = project.config({ users: { alice: editor() } });
    config.clusters.lab.kubeconfig = { path: "kubeconfig" };
    await applyAndSettle(await workspace.synth("lab-access", config));

    writeFileSync(path, kubeconfig.replace(live.cluster.server, "https://127.0.0.1:9"));
    expect(await json(workspace, "remove lab --yes")).toMatchObject({
      exitCode: 1,
      purged: [project.path("alice")],
    });
    expect((await live.vault.api.request("GET", project.metadataUrl("alice"))).status).toBe(404);
    expect(workspace.read()).toContain("alice");

    rmSync(path);
    expect(await json(workspace, "remove lab --yes --cluster-gone")).toMatchObject({ exitCode: 0 });
    expect(workspace.read()).toBe("name: gone\nclusters: {}\n");
    const { resources } = JSON.parse(
      readFileSync(join(workspace.dir, ".keyturn/state/lab-access.tfstate"), "utf8"),
    );
    expect(resources).toEqual([]);
  },
);
