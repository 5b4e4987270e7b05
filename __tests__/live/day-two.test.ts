import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { CDKTF, KEYTURN } from "../../sandbox/workspace";
import { faults, finish, json, statuses } from "../support/commands";
import {
  accessProject,
  applyAndSettle,
  clusterAndVault,
  editor,
  expectRefused,
  READ_ONLY,
  useSandbox,
} from "../support/live";
import { proxiedKubeconfig } from "../support/proxy";

const live = useSandbox(clusterAndVault);
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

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
  expect(all).toMatch(/Old tokens seen refused: 1 \(alice's version 1\).*Commit keyturn.yaml/);
  expect(all).not.toContain("eyJ");
  expect(await live.cluster.signIn(alice)).toBe(401);
  await project.workingToken("alice");
  expect(await project.workingToken("bob")).toBe(bob);
  await project.workingToken("gone");
  expect(await statuses(workspace)).toEqual([
    "alice ok",
    "bob pending",
    "new undeployed",
    "gone removed",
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

test.concurrent("edits to the rotated user, or to the project's name, stay pending", async () => {
  const project = accessProject(live, "held");
  const users = { alice: editor() };
  await project.deploy({ users });
  const token = await project.workingToken("alice");
  const edits = [
    [project.config({ users, requesterId: "other" }), "", /alice moves from/],
    [project.config({ users: { alice: editor({ rotation: "overlap" }) } }), "", /ends the current/],
    [{ ...project.config({ users }), name: "held2" }, "", /would replace every token/],
  ];
  for (const [config, flag, error] of edits) {
    project.workspace.write(config);
    expect(
      await json(project.workspace, `rotate lab-access alice --apply --yes${flag}`),
    ).toMatchObject({ fileWritten: false, error: expect.stringMatching(error) });
  }
  expect(await project.workingToken("alice")).toBe(token);

  expect(await json(project.workspace, "status")).toMatchObject({ exitCode: 1 });
  await expect((await project.workspace.synth("lab-access")).apply()).rejects.toThrow(
    "Every token",
  );
  expect(await project.workingToken("alice")).toBe(token);
  await json(project.workspace, "rotate lab-access alice --revoke --apply --yes");
  expect(await live.cluster.signIn(token)).toBe(401);
});

test.concurrent("a rotation mends what it remakes, and keeps the state before it", async () => {
  const project = accessProject(live, "mended");
  const names = ["account", "secret", "entry", "binding"];
  await project.deploy({ users: Object.fromEntries(names.map((name) => [name, editor()])) });
  const { items } = await live.cluster.get(`${project.home}/secrets`);
  const secret = items.find(({ metadata }) => metadata.name.startsWith("secret-")).metadata.name;
  await live.cluster.request("DELETE", `${project.home}/serviceaccounts/account`);
  await live.cluster.request("DELETE", `${project.home}/secrets/${secret}`);
  await live.vault.purge(project.path("entry"));
  await live.cluster.request(
    "DELETE",
    `${RBAC}/namespaces/default/rolebindings/mended-access:binding`,
  );

  const state = join(project.workspace.dir, ".keyturn/state/lab-access.tfstate");
  const before = readFileSync(state, "utf8");
  expect(await json(project.workspace, "rotate lab-access --all --apply --yes")).toMatchObject({
    exitCode: 0,
    oldTokensRefused: 4,
  });
  expect(readFileSync(`${state}.backup`, "utf8")).toBe(before);
  // Rights that were taken away by hand are not the rotation's to give back.
  expect(Object.keys(await faults(project.workspace))).toEqual(["binding"]);
  expect((await project.terraform.changes()).map(({ type }) => type)).toEqual([
    "kubernetes_role_binding_v1",
  ]);
});

test.concurrent(
  "after a killed Terraform, the command that rotate prints finishes the job",
  async () => {
    const project = accessProject(live, "killed");
    const { workspace, terraform } = project;
    await project.deploy({ users: { alice: editor() } });
    const account = (await terraform.run(["state", "list"])).match(
      /kubernetes_service_account.*/,
    )[0];
    await terraform.run(["state", "rm", account]);

    const { next } = await json(workspace, "rotate lab-access alice --resume --yes");
    const [kubectl, again] = next.split(" && ");
    const env = { KUBECONFIG: live.cluster.kubeconfig };
    await workspace.exec("kubectl", kubectl.split(" ").slice(1), { env });
    expect((await finish(workspace, again)).exitCode).toBe(0);
    expect([await faults(workspace), await terraform.changes()]).toEqual([{}, []]);
  },
);

test.concurrent("after the access namespace was deleted, rotate says to deploy first", async () => {
  const project = accessProject(live, "homeless");
  const { workspace } = project;
  await project.deploy({ users: { alice: editor() } });
  await live.cluster.request("DELETE", project.home);
  const isGone = async () => (await live.cluster.request("GET", project.home)).status === 404;
  await waitFor("the namespace to go", isGone);

  expect(await json(workspace, "rotate lab-access alice --apply --yes")).toMatchObject({
    exitCode: 1,
    next: "keyturn deploy lab-access",
  });
  await applyAndSettle(project.terraform);
  expect([await faults(workspace), await statuses(workspace)]).toEqual([{}, ["alice ok"]]);
});

test.concurrent("the end of an overlap reads the binding that it must change", async () => {
  const project = accessProject(live, "ended");
  await project.deploy({ users: { ci: editor({ rotation: "overlap", version: 2 }) } });
  const subjects = [{ kind: "ServiceAccount", name: "ci-v2", namespace: "ended-access" }];
  await live.cluster.request("PATCH", `${RBAC}/namespaces/default/rolebindings/ended-access:ci`, {
    subjects,
  });
  project.workspace.write(project.config({ users: { ci: editor({ version: 2 }) } }));
  expect((await json(project.workspace, "rotate lab-access ci --apply --yes")).exitCode).toBe(0);
  await project.workingToken("ci");
  expect(await project.terraform.changes()).toEqual([]);
});

test.concurrent("no command revokes the token that it signs in with", async () => {
  const project = accessProject(live, "own");
  const { workspace } = project;
  const access = { admin: { username: "renewer" }, users: { alice: editor() } };
  await project.deploy(access);
  const { kubeconfig } = await live.vault.read(project.path("admin"));
  writeFileSync(join(workspace.dir, "own"), kubeconfig);
  const config = project.config(access);
  config.clusters.lab.kubeconfig = { path: "own" };
  workspace.write(config);
  rmSync(join(workspace.dir, "keyturn.stacks.json"));

  expect(await json(workspace, "rotate lab-access admin --apply --yes")).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining("own signs in as renewer"),
  });
  expect((await json(workspace, "rotate lab-access alice --apply --yes")).exitCode).toBe(0);
  expect(await (await workspace.synth("lab-access")).changes()).toEqual([]);
  await workspace.keyturn(["rotate", "lab-access", "admin"]);
  await expect(project.terraform.apply()).rejects.toThrow("own signs in as renewer");
  expect((await json(workspace, "remove lab --yes")).error).toContain("own signs in as renewer");
});

test.concurrent("rotate and verify take the kubeconfig's way to the cluster", async () => {
  const project = accessProject(live, "proxied");
  const { workspace } = project;
  const { server, caData } = live.cluster;
  const config = project.config({ server, caData, users: { alice: editor() } });
  config.clusters.lab.kubeconfig = { path: await proxiedKubeconfig(live) };
  await (await workspace.synth("lab-access", config)).apply();

  expect(await json(workspace, "rotate lab-access alice --apply --yes")).toMatchObject({
    exitCode: 0,
    oldTokensRefused: 1,
  });
  expect(await faults(workspace)).toEqual({});
});

test.concurrent(
  "verify catches each thing that is broken by hand, and changes nothing",
  async () => {
    const project = accessProject(live, "proof");
    const { cluster, vault } = live;
    const rules = [{ apiGroups: [""], resources: ["pods", "pods/log"], verbs: ["get", "list"] }];
    const names = ["missing", "edited", "dead", "swapped", "unbound", "nosy", "sly", "fine"];
    const users = {
      ...Object.fromEntries(names.map((name) => [name, editor()])),
      narrowed: { rules, namespaces: ["default"] },
      viewer: { clusterRole: "view", clusterWide: true },
      system: editor({ namespaces: ["kube-system"] }),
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
    for (const [name, namespace] of Object.entries({ nosy: "proof-access", sly: "kube-system" })) {
      await cluster.request("POST", `${RBAC}/namespaces/${namespace}/rolebindings`, {
        metadata: { name: "extra" },
        roleRef: { kind: "ClusterRole", name: "edit" },
        subjects: [{ kind: "ServiceAccount", name, namespace: "proof-access" }],
      });
    }

    const state = () =>
      readFileSync(join(project.workspace.dir, ".keyturn/state/lab-access.tfstate"), "utf8");
    const before = state();
    expect(await faults(project.workspace)).toEqual({
      missing: expect.stringMatching(/has no entry at .*: run keyturn deploy lab-access/),
      edited: expect.stringContaining("was edited"),
      dead: expect.stringContaining("the cluster refuses"),
      swapped: expect.stringContaining("signs in as system:serviceaccount:proof-access:fine"),
      unbound: expect.stringContaining("lacks the role edit in default"),
      narrowed: expect.stringContaining("cannot list pods in default"),
      nosy: expect.stringContaining("can get secrets in proof-access"),
      sly: expect.stringContaining("can get secrets in kube-system"),
    });
    expect(state()).toBe(before);
    await applyAndSettle(project.terraform);
    expect(Object.keys(await faults(project.workspace))).toEqual(["nosy", "sly"]);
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

    expect(await json(workspace, "remove lab --yes --cluster-gone")).toMatchObject({
      exitCode: 2,
      error: expect.stringContaining("still accepts a token"),
    });
    const token = await project.workingToken("alice");
    await live.cluster.request("DELETE", `${project.home}/serviceaccounts/alice`);
    await expectRefused(live.cluster, token);
    expect((await json(workspace, "remove lab --yes --cluster-gone")).error).toContain(
      "still answers",
    );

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

test.concurrent(
  "remove does not take a failed deploy in a fresh clone for all there is",
  async () => {
    const [project, clone] = [accessProject(live, "cloned"), accessProject(live, "cloned")];
    const access = { users: { alice: editor() } };
    await project.deploy(access);
    clone.workspace.write(clone.config(access));
    expect(await statuses(clone.workspace)).toEqual(["undefined unreachable"]);
    expect((await json(clone.workspace, "deploy --yes")).exitCode).toBe(1);
    await expect(clone.terraform.apply()).rejects.toThrow("already exists");

    expect(await json(clone.workspace, "remove lab --yes")).toMatchObject({
      exitCode: 1,
      destroyed: [],
      error: expect.stringContaining("alice still exists"),
    });
    expect(clone.workspace.read()).toContain("alice");
    const token = await project.workingToken("alice");

    expect((await json(clone.workspace, "deploy --yes --clear-strays")).exitCode).toBe(0);
    expect([await faults(clone.workspace), await clone.terraform.changes()]).toEqual([{}, []]);
    await expectRefused(live.cluster, token);
  },
);

test.concurrent("remove fails, and keeps the file, when Vault refuses the purge", async () => {
  const project = accessProject(live, "unpurged");
  const { workspace } = project;
  await project.deploy({ users: { alice: editor() } });
  // Terraform then has nothing to delete in Vault, and only the purge is refused.
  await live.vault.purge(project.path("alice"));
  const env = { VAULT_TOKEN: await live.vault.tokenWith(READ_ONLY) };
  const failed = await json(workspace, "remove lab --yes", { env });
  expect(failed).toMatchObject({ exitCode: 1, purged: [] });
  expect(failed.error).toContain(project.path("alice"));
  expect(workspace.read()).toContain("alice");
});

test.concurrent(
  "a cluster's entry is renamed as the manual says, and nothing is replaced",
  async () => {
    const project = accessProject(live, "renamed");
    const { workspace } = project;
    const access = { users: { alice: editor() } };
    await project.deploy(access);
    const { clusters, ...rest } = project.config(access);
    workspace.write({ ...rest, clusters: { prod: clusters.lab } });
    await workspace.keyturn(["remove", "lab", "--forget"]);
    const state = (stack) => join(workspace.dir, ".keyturn", "state", `${stack}.tfstate`);
    renameSync(state("lab-access"), state("prod-access"));
    expect(await (await workspace.synth("prod-access")).changes()).toEqual([]);
  },
);

test.concurrent("two files in one folder deploy through cdktf, and rotate apart", async () => {
  const project = accessProject(live, "twin");
  const { workspace, terraform } = project;
  const other = accessProject(live, "other-twin");
  const access = { users: { alice: editor() } };
  await project.deploy(access);
  const kept = await project.workingToken("alice");
  writeFileSync(join(workspace.dir, "our prod.yaml"), JSON.stringify(other.config(access)));
  const env = { KEYTURN_CONFIG: "our prod.yaml" };
  await workspace.exec(CDKTF, ["deploy", "lab-access", "--auto-approve", "--skip-provider-lock"], {
    env,
  });
  const leaked = await other.workingToken("alice");

  const { next } = await json(workspace, "rotate lab-access alice --revoke", { env });
  const pasted = next.replace(" keyturn ", ` node ${KEYTURN} `);
  await workspace.exec("sh", ["-c", `${pasted} --yes`]);
  expect([await live.cluster.signIn(leaked), await project.workingToken("alice")]).toEqual([
    401,
    kept,
  ]);
  // cdktf wrote this file's stack to cdktf.out, where plain Terraform must not undo the rotation.
  expect(await terraform.changes()).toEqual([]);
  expect((await json(workspace, "rotate lab-access alice --apply --yes")).exitCode).toBe(0);
  expect(await terraform.changes()).toEqual([]);
});
