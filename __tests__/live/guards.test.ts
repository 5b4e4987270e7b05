import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Vault } from "../../sandbox/servers/vault";
import { KEYTURN } from "../../sandbox/workspace";
import { faults, finish, json, statuses } from "../support/commands";
import { accessProject, clusterAndVault, editor, expectRefused, useSandbox } from "../support/live";

const live = useSandbox(async (sandbox) => {
  const [servers, otherCluster, otherVault] = await Promise.all([
    clusterAndVault(sandbox),
    sandbox.startKubernetes(),
    Vault.start(sandbox.processes),
  ]);
  await sandbox.startMoto();
  await fetch(`${sandbox.env.AWS_ENDPOINT_URL}/states`, { method: "PUT" });
  return { ...servers, otherCluster, otherVault };
});
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const inS3 = () => ({
  top: {
    state: {
      s3: { bucket: "states", region: "us-east-1", endpoint: live.sandbox.env.AWS_ENDPOINT_URL },
    },
  },
});
const stateFile = ({ dir }) => join(dir, ".keyturn/state/lab-access.tfstate");
const post = (path, body) => live.cluster.request("POST", path, body);
const exists = async (path) => (await live.cluster.request("GET", path)).status === 200;

/** Terraform wraps its messages. */
const refusal = (terraform, options) =>
  terraform.apply([], options).then(
    () => "applied",
    ({ all }) => all.replace(/\s+/g, " "),
  );

async function deployed(name, access, options) {
  const project = accessProject(live, name, options);
  project.workspace.write(project.config(access));
  expect(await json(project.workspace, "deploy --yes")).toMatchObject({ exitCode: 0 });
  return project;
}

test.concurrent(
  "another cluster or Vault is refused by every command, until it is accepted",
  async () => {
    const project = accessProject(live, "pinned");
    const { workspace, terraform } = project;
    const kubeconfig = join(workspace.dir, "kubeconfig");
    copyFileSync(live.cluster.kubeconfig, kubeconfig);
    const config = project.config({ users: { alice: editor({ expiresAfter: "1h" }) } });
    config.clusters.lab.kubeconfig.path = kubeconfig;
    await (await workspace.synth("lab-access", config)).apply();
    const token = await project.workingToken("alice");
    const commands = [
      "status",
      "verify",
      "deploy --yes",
      "rotate lab-access alice --apply --yes",
      "remove lab --yes",
    ];
    const expectAllRefused = async (what, options) => {
      for (const command of commands) {
        const result = await json(workspace, command, options);
        expect([result.exitCode, JSON.stringify(result)]).toEqual([
          1,
          expect.stringContaining(`--accept ${what}`),
        ]);
      }
      expect(await refusal(terraform, options)).toContain(`--accept ${what}`);
      expect(await project.workingToken("alice")).toBe(token);
    };

    const env = live.otherVault.env;
    await expectAllRefused("vault", { env });
    copyFileSync(live.otherCluster.kubeconfig, kubeconfig);
    await expectAllRefused("cluster");
    const revoked = await json(workspace, "rotate lab-access alice --revoke --apply --yes");
    expect([revoked.exitCode, revoked.revoked]).toEqual([1, undefined]);

    // With no token left to try, the address that it was deployed to still tells.
    await live.vault.purge(project.path("alice"));
    expect((await json(workspace, "remove lab --yes --cluster-gone")).error).toContain(
      "still answers",
    );

    const accepted = await json(workspace, "deploy --yes --accept cluster vault", { env });
    expect(accepted).toMatchObject({ exitCode: 0 });
    expect((await json(workspace, "verify", { env })).exitCode).toBe(0);
    const moved = await live.otherVault.read(project.path("alice"));
    expect(await live.otherCluster.signIn(moved.token)).toBe(200);
  },
);

test.concurrent(
  "a shared state is its project's alone, and is decided on under its lock",
  async () => {
    const access = { users: { ci: editor({ rotation: "overlap", version: 2 }) } };
    const first = await deployed("shared", access, inS3());
    const second = accessProject(live, "shared", inS3());
    expect(await refusal(await second.synth({ users: { bob: editor() } }))).toContain(
      "Another project",
    );
    expect((await json(second.workspace, "remove lab --yes")).error).toContain("Another project");
    await first.workingToken("ci");

    // Now it is a colleague's checkout, whose Terraform starts only once the first has revoked.
    for (const file of ["keyturn.yaml", "keyturn.stacks.json"])
      cpSync(join(first.workspace.dir, file), join(second.workspace.dir, file));
    const late = join(second.workspace.dir, "late");
    const revoke = `(cd ${first.workspace.dir}; env -u TERRAFORM_BINARY_NAME -u TF_DATA_DIR ${process.execPath} ${KEYTURN} rotate lab-access ci --revoke --apply --yes)`;
    writeFileSync(
      late,
      `#!/bin/sh\nif [ $1 = apply ] && mkdir ${late}.once; then ${revoke} </dev/null; fi >/dev/null 2>&1\nexec terraform "$@"`,
      { mode: 0o755 },
    );
    const env = { TERRAFORM_BINARY_NAME: late };
    expect(
      await json(second.workspace, "rotate lab-access ci --apply --yes", { env }),
    ).toMatchObject({
      exitCode: 0,
      rotated: [{ from: 4, to: 5 }],
      refused: [{ name: "ci", version: 3 }],
    });

    first.workspace.write(second.workspace.read());
    const { stdout } = await first.workspace.keyturn(["rotate", "lab-access", "ci", "--resume"]);
    expect(stdout).toMatch(/^Nothing was rotated/);
  },
);

test.concurrent("no deploy lowers a version, or brings a removed name back as it was", async () => {
  const boss = { clusterRole: "cluster-admin", clusterWide: true };
  const ci = (version) => editor({ rotation: "overlap", version });
  const project = await deployed("forward", { users: { ci: ci(1), boss } });
  const { workspace } = project;
  await project.deploy({ users: { ci: ci(2) } });
  const token = await project.workingToken("ci");

  const said = await refusal(await project.synth({ users: { ci: ci(1), boss } }));
  expect(said).toContain(
    "ci is deployed at version 2. Pull, or raise clusters.lab.access.users.ci.version by 1.",
  );
  expect(said).toContain("boss was removed at version 1");
  expect(await statuses(workspace)).toEqual(["ci stale", "boss stale"]);
  const line =
    workspace
      .read()
      .split("\n")
      .findIndex((each) => each.includes("version: 1")) + 1;
  expect((await json(workspace, "deploy --yes")).stacks[0].error).toContain(
    `users.ci.version (keyturn.yaml:${line}) by 1`,
  );
  expect([await project.token("ci"), await exists(`${project.home}/serviceaccounts/boss`)]).toEqual(
    [token, false],
  );

  await live.cluster.request("DELETE", `${project.home}/configmaps/keyturn-versions`);
  workspace.write(project.config({ users: { ci: ci(2) } }));
  await finish(workspace, /is gone: run (.*)/.exec((await faults(workspace)).ci)[1]);
  expect((await live.cluster.get(`${project.home}/configmaps/keyturn-versions`)).data).toEqual({
    ci: "2",
    boss: "removed 1",
  });

  await project.deploy({ users: { ci: ci(2), boss: { ...boss, version: 2 } } });
  await project.workingToken("boss");
  // A destroy must not need what the file has gained since the last deploy.
  await (await project.synth({ users: { ci: ci(2), new: editor() } })).destroy();
});

test.concurrent("others' secrets and accounts outlive a deploy and a removal", async () => {
  const project = await deployed("guests", {
    createNamespaces: ["guests"],
    deleteNamespaces: true,
    users: { alice: editor() },
  });
  const { workspace } = project;
  const secret = { password: "theirs" };
  for (const name of ["db", "cache"])
    await live.vault.api.request("PUT", project.dataUrl(name), { body: { data: secret } });
  await post(`${project.home}/serviceaccounts`, { metadata: { name: "theirs" } });
  const users = {
    alice: editor(),
    theirs: editor(),
    db: editor(),
    cache: editor({ expiresAfter: "1h" }),
  };
  const access = { createNamespaces: ["guests"], deleteNamespaces: true, users };
  workspace.write(project.config(access));
  expect((await json(workspace, "deploy --yes")).stacks[0].error).toMatch(
    /did not make the serviceaccount .*theirs, entry .*cache, entry .*db/,
  );
  expect(await refusal(await project.synth(access))).toContain("check-and-set");
  expect(await exists(`${RBAC}/namespaces/default/rolebindings/guests-access:theirs`)).toBe(false);

  await post(`${project.home}/serviceaccounts`, { metadata: { name: "never-adopted" } });
  expect((await faults(workspace))["never-adopted"]).toContain("keyturn did not make");
  workspace.write(project.config({ ...access, deleteNamespaces: false }));
  const { stderr } = await workspace.keyturn(["remove", "lab"], { input: "y\n" });
  expect(stderr).toMatch(
    /destroy entry \S+alice\n[^]*destroy serviceaccount guests-access\/alice\n[^]*keep +namespace guests-access, which holds ServiceAccount never-adopted[^]*\[y\/N\]/,
  );
  const paths = ["never-adopted", "alice", "db"].map(
    (name) => `${project.home}/serviceaccounts/${name}`,
  );
  expect(await Promise.all(paths.map(exists))).toEqual([true, false, false]);
  expect((await live.cluster.get("/api/v1/namespaces/guests")).status.phase).toBe("Active");
  expect(
    await Promise.all(["db", "cache"].map((name) => live.vault.read(project.path(name)))),
  ).toEqual([secret, secret]);
});

test.concurrent("what a killed run left is found, revoked and cleared away", async () => {
  const boss = { clusterRole: "cluster-admin", clusterWide: true };
  const users = { alice: editor() };
  const project = await deployed("killed", { users });
  const { workspace } = project;
  // A backend that saves only at the end keeps the state from before the run.
  const before = readFileSync(stateFile(workspace));
  await (await project.synth({ users: { ...users, boss, kept: editor() } })).apply();
  writeFileSync(stateFile(workspace), before);
  const token = await project.workingToken("boss");
  const copy = await live.vault.read(project.path("boss"));
  await live.vault.api.request("PUT", project.dataUrl("copy"), { body: { data: copy } });
  workspace.write(project.config({ users: { ...users, kept: editor() } }));

  expect((await faults(workspace)).boss).toContain(
    "not in the state: run keyturn deploy lab-access",
  );
  expect(await statuses(workspace)).toContain("boss stray");
  const { strays } = await json(workspace, "rotate lab-access --all --revoke --apply --yes");
  expect([strays, await live.cluster.signIn(token)]).toEqual([
    expect.arrayContaining(["serviceaccount killed-access/boss"]),
    401,
  ]);

  expect((await finish(workspace, "keyturn deploy lab-access")).exitCode).toBe(0);
  expect(await live.vault.read(project.path("copy"))).toEqual(copy);
  expect([await faults(workspace), await project.terraform.changes()]).toEqual([{}, []]);
  expect([
    await live.vault.read(project.path("boss")),
    await exists(`${RBAC}/clusterrolebindings/killed-access:boss`),
  ]).toEqual([undefined, false]);
});

test.concurrent("--revoke follows accounts that can be taken over, and nothing else", async () => {
  await post("/api/v1/namespaces", { metadata: { name: "hook" } });
  const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: ["list"] }];
  await post(`${RBAC}/clusterroles`, { metadata: { name: "hook" }, rules });
  await post(`${RBAC}/clusterrolebindings`, {
    metadata: { name: "hook" },
    roleRef: { kind: "ClusterRole", name: "hook" },
    subjects: [{ kind: "ServiceAccount", name: "hook", namespace: "hook" }],
  });
  const users = {
    dev: editor({ namespaces: ["hook"] }),
    monitor: { clusterRole: "system:monitoring", clusterWide: true },
  };
  const { workspace } = await deployed("reach", { users });
  const names = ({ rotated }) => rotated.map(({ name }) => name);
  expect(names(await json(workspace, "rotate lab-access monitor --revoke"))).toEqual(["monitor"]);
  const report = await json(workspace, "rotate lab-access dev --revoke");
  expect([names(report), report.exposed]).toEqual([
    ["dev", "monitor"],
    ["system:serviceaccount:hook:hook"],
  ]);
});

test.concurrent("each remedy that verify prints mends its fault", async () => {
  const inline = (apiGroups, resources, verbs) => ({
    namespaces: ["default"],
    rules: [{ apiGroups, resources, verbs }],
  });
  const users = {
    ...Object.fromEntries(
      ["bound", "shared", "resigned", "minted"].map((name) => [name, editor()]),
    ),
    typo: inline([""], ["pod"], ["get"]),
    early: inline(["argoproj.io"], ["applications"], ["get"]),
  };
  const project = await deployed("mend", { users });
  const { workspace, home } = project;
  const account = (name) => ({ kind: "ServiceAccount", name, namespace: "mend-access" });
  await post(`${RBAC}/namespaces/kube-public/rolebindings`, {
    metadata: { name: "extra" },
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [account("bound")],
  });
  await live.cluster.request(
    "PATCH",
    `${RBAC}/namespaces/default/rolebindings/mend-access:shared`,
    {
      subjects: [account("shared"), { kind: "User", name: "mallory" }],
    },
  );
  await post(`${home}/serviceaccounts`, { metadata: { name: "stray" } });
  await post(`${home}/secrets`, {
    type: "kubernetes.io/service-account-token",
    metadata: { name: "copy", annotations: { "kubernetes.io/service-account.name": "minted" } },
  });
  // After a change of the signing key, every copy of a token has a signature that the server rejects.
  const forged = (await project.token("resigned")).replace(/.{8}$/, "AAAAAAAA");
  const { items } = await live.cluster.get(`${home}/secrets`);
  const { name } = items.find(({ metadata }) => metadata.name.startsWith("resigned")).metadata;
  await live.cluster.request("PATCH", `${home}/secrets/${name}`, { data: { token: btoa(forged) } });
  await project.terraform.apply([
    `-target=${(await project.terraform.run(["state", "list"])).match(/vault_generic_secret\.\S*resigned\S*/)[0]}`,
  ]);

  const found = await faults(workspace);
  expect(Object.keys(found).sort()).toEqual([
    "bound",
    "minted",
    "resigned",
    "shared",
    "stray",
    "typo",
  ]);
  expect(found.typo).toContain('no "pod" in the group "": write pods, and run keyturn deploy');
  workspace.write(workspace.read().replace("- pod\n", "- pods\n"));
  for (const command of new Set(Object.values(found).map((each) => each.split("run ").at(-1)))) {
    const [program, ...args] = command.split(" ");
    if (program === "kubectl")
      await workspace.exec(program, args, { env: { KUBECONFIG: live.cluster.kubeconfig } });
    else if (program === "cdktf") await (await workspace.synth(args[1])).apply();
    else await finish(workspace, command);
  }
  expect(await faults(workspace)).toEqual({});
  await expectRefused(live.cluster, forged);
});
