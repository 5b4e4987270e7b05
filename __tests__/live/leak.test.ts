import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Vault } from "../../sandbox/servers/vault";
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
import { requestLoop } from "../support/request-loop";

const live = useSandbox(clusterAndVault);

/** A project whose Vault can be sealed without disturbing the other tests. */
async function withOwnVault(name) {
  const vault = await Vault.start(live.sandbox.processes);
  return { vault, project: accessProject({ ...live, vault }, name, { env: vault.env }) };
}

test.concurrent("--revoke ends an overlap, and takes all that a wide role could read", async () => {
  const project = accessProject(live, "leak");
  const users = {
    ci: editor({ rotation: "overlap" }),
    owner: { clusterRole: "edit", clusterWide: true },
  };
  await project.deploy({ admin: { username: "renewer" }, users });
  const rotate = (line) => json(project.workspace, `rotate lab-access ${line} --apply --yes`);
  const first = await project.workingToken("ci");
  const stale = project.workspace.read();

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
  project.workspace.write(stale);
  expect(await faults(project.workspace)).toEqual({
    ci: expect.stringMatching(/ci-v4.*: pull/),
    owner: expect.stringMatching(/version 2 in the cluster.*: pull/),
    admin: expect.stringMatching(/version 2 in the cluster.*: pull/),
  });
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
  expect(next).toContain("keyturn deploy");
  await applyAndSettle(project.terraform);
  expect(await faults(workspace)).toEqual({});
});

test.concurrent(
  "with Vault down only --revoke goes on, and one command finishes the job",
  async () => {
    const { vault, project } = await withOwnVault("sealed");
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
    expect(await finish(workspace, next)).toMatchObject({ exitCode: 0, applied: true });
    await project.workingToken("alice");

    const env = { VAULT_TOKEN: await vault.tokenWith(READ_ONLY) };
    const refused = await json(workspace, "rotate lab-access alice --apply --yes", { env });
    expect(refused).toMatchObject({
      exitCode: 1,
      next: "keyturn rotate lab-access alice --resume",
    });
    expect(await statuses(workspace)).toEqual(["alice pending"]);
    await finish(workspace, refused.next);
    await project.workingToken("alice");
    expect(await project.terraform.changes()).toEqual([]);
  },
);

test.concurrent("a thief who goes on reading Secrets gets none of the new tokens", async () => {
  const project = accessProject(live, "thief");
  const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: ["list"] }];
  const users = { backup: { rules, clusterWide: true }, alice: editor() };
  await project.deploy({ admin: {}, users });

  // Each stolen token is used at once, which keeps it in the API server's cache.
  const stolen = new Set([await project.token("backup")]);
  const thief = requestLoop(async () => {
    for (const token of stolen) {
      const { body } = await live.cluster.request(
        "GET",
        `${project.home}/secrets`,
        undefined,
        token,
      );
      for (const { data } of body.items ?? []) if (data?.token) stolen.add(atob(data.token));
    }
  });
  await thief.failuresSoFar();
  expect(stolen.size).toBe(3);
  const { exitCode } = await json(
    project.workspace,
    "rotate lab-access backup --revoke --apply --yes",
  );
  await thief.stop();

  expect([exitCode, stolen.size]).toEqual([0, 3]);
  await Promise.all([...stolen].map((token) => expectRefused(live.cluster, token)));
  expect([await faults(project.workspace), await project.terraform.changes()]).toEqual([{}, []]);
});

test.concurrent("--revoke without --apply also goes by what is deployed", async () => {
  const project = accessProject(live, "later");
  const ops = { clusterRole: "edit", clusterWide: true, version: 5 };
  await project.deploy({ users: { ops, alice: editor() } });
  project.workspace.write(project.config({ users: { ops: editor(), alice: editor() } }));
  const { rotated } = await json(project.workspace, "rotate lab-access ops --revoke");
  expect(rotated.map(({ name, to }) => `${name} ${to}`)).toEqual(["ops 6", "alice 2"]);
});

test.concurrent("a signal, at the question or in the wait, says how to finish", async () => {
  const project = accessProject(live, "stopped");
  const { workspace } = project;
  await project.deploy({ admin: {} });
  const [file, old] = [workspace.read(), await project.workingToken("admin")];
  const interruptAt = async (words, flags, signal = "SIGINT") => {
    const args = ["rotate", "lab-access", "admin", "--revoke", "--apply", ...flags];
    const child = workspace.keyturn(args, { reject: false, detached: true });
    // As a terminal does it: to keyturn and its Terraform alike.
    child.stderr.on(
      "data",
      (text) => `${text}`.includes(words) && process.kill(-child.pid, signal),
    );
    const { exitCode, all } = await child;
    const kept = readdirSync(join(workspace.dir, ".keyturn"), { recursive: true });
    expect([exitCode, kept.filter((path) => /^(run|locks)\//.test(path))]).toEqual([1, []]);
    return all;
  };

  expect(await interruptAt("[y/N]", [])).toContain("Nothing was changed");
  expect([workspace.read(), await project.workingToken("admin")]).toEqual([file, old]);

  const said = await interruptAt("New ones follow", ["--yes"], "SIGTERM");
  expect(said).toContain("Interrupted.");
  await expectRefused(live.cluster, old);
  expect(await statuses(workspace)).toEqual(["admin pending"]);
  const [, next] = /To finish: (keyturn .*)/.exec(said);
  expect((await finish(workspace, next)).exitCode).toBe(0);
  expect([await faults(workspace), await project.terraform.changes()]).toEqual([{}, []]);
});

test.concurrent(
  "--revoke kills who has left the file, and passes over who is new in it",
  async () => {
    const { vault, project } = await withOwnVault("churn");
    const { workspace } = project;
    const ops = { clusterRole: "edit", clusterWide: true };
    const audit = editor({ expiresAfter: "1d" });
    await project.deploy({ users: { ops, audit, gone: ops, "gone-too": audit } });
    const held = await Promise.all(["ops", "audit", "gone", "gone-too"].map(project.workingToken));
    await live.cluster.request("PATCH", project.home, { metadata: { labels: { team: "a" } } });
    workspace.write(project.config({ users: { ops, audit, new: editor() } }));

    const { next } = await vault.whileSealed(async () => {
      const unseen = await json(workspace, "rotate lab-access audit --revoke --apply --yes");
      expect(unseen).toMatchObject({ exitCode: 1, revoked: true, oldTokensRefused: 0 });
      return json(workspace, "rotate lab-access ops --revoke --apply --yes");
    });
    await Promise.all(held.map((token) => expectRefused(live.cluster, token)));
    const { exitCode, rotated } = await finish(workspace, next);
    expect([exitCode, rotated.map(({ name }) => name)]).toEqual([0, ["ops", "audit"]]);
    expect(Object.keys(await faults(workspace))).toEqual(["new"]);
    await applyAndSettle(project.terraform);
    expect((await live.cluster.get(project.home)).metadata.labels.team).toBe("a");
  },
);
