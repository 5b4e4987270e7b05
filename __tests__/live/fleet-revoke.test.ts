import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { faults, finish } from "../support/commands";
import { byCluster, fleetAndVault, fleetProject } from "../support/fleet";
import { editor, expectRefused, useSandbox } from "../support/live";
import { requestLoop } from "../support/request-loop";

const live = useSandbox(fleetAndVault);
const REVOKE = "--revoke --apply --yes";

async function deployed(name, users) {
  const fleet = fleetProject(live, name, users);
  expect(await fleet.run("deploy --yes")).toMatchObject({ exitCode: 0 });
  return fleet;
}

test.concurrent("one command revokes a person wherever they are, in the file or not", async () => {
  const [alice, bob] = [editor(), editor()];
  const fleet = await deployed("stolen", [{ alice, bob }, { alice }, { bob }]);
  const [leaked, kept] = [
    [await fleet.token(0, "alice"), await fleet.token(1, "alice")],
    await fleet.token(0, "bob"),
  ];
  fleet.setUser(1, "alice");

  const file = fleet.workspace.read();
  expect(await fleet.run(`rotate * alcie ${REVOKE}`)).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('did you mean "alice"'),
  });
  expect((await fleet.run("rotate * alice --revoke --apply", { input: "n\n" })).exitCode).toBe(1);
  expect(fleet.workspace.read()).toBe(file);

  const result = await fleet.run(`rotate * alice ${REVOKE}`);
  expect([result.exitCode, byCluster(result, "oldTokensRefused")]).toEqual([0, { c0: 1, c1: 1 }]);
  expect(await Promise.all(leaked.map((token, at) => live.clusters[at].signIn(token)))).toEqual([
    401, 401,
  ]);
  expect([await fleet.signIn(0, "alice"), await fleet.token(0, "bob")]).toEqual([200, kept]);

  expect(await fleet.run(`rotate c0-access bob ${REVOKE}`)).toMatchObject({
    alsoOn: ["c2-access"],
  });
  expect(await fleet.workspace.stack("c0-access").changes()).toEqual([]);
});

test.concurrent(
  "a locked state delays only the new token, and a dead cluster is named",
  async () => {
    const fleet = await deployed("partly", Array(3).fill({ alice: editor() }));
    const leaked = await Promise.all([0, 1, 2].map((at) => fleet.token(at, "alice")));
    const kubeconfig = readFileSync(fleet.kubeconfig(2), "utf8");
    writeFileSync(fleet.kubeconfig(2), kubeconfig.replace(/127\.0\.0\.1:\d+/, "127.0.0.1:9"));
    const release = await fleet.lock(1);
    const result = await fleet.run(`rotate * alice ${REVOKE}`).finally(release);

    expect([result.exitCode, result.ok]).toEqual([1, false]);
    expect(byCluster(result, "revoked")).toEqual({ c0: true, c1: true });
    expect(byCluster(result, "error")).toEqual({
      c1: expect.stringContaining("lock"),
      c2: expect.stringContaining("cannot be reached"),
    });
    expect(await Promise.all(leaked.map((token, at) => live.clusters[at].signIn(token)))).toEqual([
      401, 401, 200,
    ]);

    writeFileSync(fleet.kubeconfig(2), kubeconfig);
    const { c1, c2 } = byCluster(result, "next");
    for (const each of await Promise.all([c1, c2].map((next) => finish(fleet.workspace, next))))
      expect(each).toMatchObject({ exitCode: 0, rotated: [{ from: 1, to: 2 }] });
    await expectRefused(live.clusters[2], leaked[2]);
    expect(await faults(fleet.workspace)).toEqual({});
  },
);

test.concurrent(
  "tokens die though the state is lost or damaged, and the file is stale",
  async () => {
    const ci = editor({ rotation: "overlap", version: 3 });
    const fleet = await deployed("stateless", [{ ci }, { ci }]);
    const leaked = await Promise.all([0, 1].map((at) => fleet.token(at, "ci")));
    for (const at of [0, 1]) renameSync(fleet.stateFile(at), `${fleet.stateFile(at)}.aside`);
    writeFileSync(fleet.stateFile(1), "{");
    fleet.setUser(0, "ci", { ...ci, version: 1 });

    const result = await fleet.run(`rotate * ci ${REVOKE}`);
    const outcome = { revoked: true, applied: false, deleted: 2, rotated: [{ from: 3, to: 5 }] };
    expect(result).toMatchObject({ exitCode: 1, stacks: [outcome, outcome] });
    expect(await Promise.all(leaked.map((token, at) => live.clusters[at].signIn(token)))).toEqual([
      401, 401,
    ]);

    renameSync(`${fleet.stateFile(1)}.aside`, fleet.stateFile(1));
    for (const next of Object.values(byCluster(result, "next")))
      expect(await finish(fleet.workspace, next)).toMatchObject({ exitCode: 0 });
    expect(await faults(fleet.workspace)).toEqual({});
  },
);

test.concurrent("without a state, another cluster's refusal is not taken for proof", async () => {
  const fleet = await deployed("astray", Array(2).fill({ alice: editor() }));
  renameSync(fleet.stateFile(0), `${fleet.stateFile(0)}.aside`);
  writeFileSync(fleet.kubeconfig(0), readFileSync(fleet.kubeconfig(1)));
  const { exitCode, revoked } = await fleet.run(`rotate c0-access alice ${REVOKE}`);
  expect([exitCode, revoked, await fleet.signIn(0, "alice")]).toEqual([1, undefined, 200]);
});

test.concurrent("what cannot be seen or is in doubt is never called revoked", async () => {
  const fleet = await deployed("doubts", Array(3).fill({ alice: editor(), bob: editor() }));
  const kubeconfig = readFileSync(fleet.kubeconfig(2), "utf8");
  rmSync(fleet.kubeconfig(2));
  fleet.setUser(1, "alice");
  fleet.setUser(1, "alicia", editor());
  fleet.setUser(0, "alicia", editor());
  const renamed = await fleet.run(`rotate c1* alicia ${REVOKE}`);
  expect([renamed.exitCode, renamed.error]).toEqual([
    2,
    expect.stringContaining("left the file: alice"),
  ]);
  expect((await fleet.run(`rotate c0* alicia ${REVOKE}`)).exitCode).toBe(2);

  const partly = await fleet.run(`rotate * bob ${REVOKE}`);
  expect([partly.exitCode, byCluster(partly, "applied")]).toEqual([
    1,
    { c0: true, c1: true, c2: false },
  ]);
  expect(byCluster(partly, "error").c2).toContain("no such file");

  writeFileSync(fleet.kubeconfig(2), kubeconfig.replace(/127\.0\.0\.1:\d+/, "127.0.0.1:9"));
  rmSync(fleet.stateFile(2));
  fleet.setUser(2, "bob");
  const unseen = await fleet.run(`rotate c2* bob ${REVOKE}`);
  expect([unseen.exitCode, await fleet.signIn(2, "bob")]).toEqual([1, 200]);
});

test.concurrent("an account that a finalizer holds is not called revoked", async () => {
  const fleet = await deployed("pinned", [{ alice: editor({ expiresAfter: "1h" }) }]);
  const [account, leaked] = [
    "/api/v1/namespaces/pinned-access/serviceaccounts/alice",
    await fleet.token(0, "alice"),
  ];
  await live.clusters[0].request("PATCH", account, {
    metadata: { finalizers: ["example.com/hold"] },
  });
  const { exitCode, revoked, next } = await fleet.run(`rotate c0-access alice ${REVOKE}`);
  expect([exitCode, revoked]).toEqual([1, undefined]);

  const [first, again] = next.split(" && ");
  await fleet.workspace.exec("sh", ["-c", first], { env: { KUBECONFIG: fleet.kubeconfig(0) } });
  expect(await finish(fleet.workspace, again)).toMatchObject({ exitCode: 0, revoked: true });
  expect(await live.clusters[0].signIn(leaked)).toBe(401);
});

test.concurrent("a deploy that ends a revocation shows the thief no new token", async () => {
  const root = { clusterRole: "cluster-admin", clusterWide: true };
  const fleet = await deployed("later", [{ root, alice: editor() }]);
  const [leaked, seen] = [await fleet.token(0, "root"), new Set()];
  const thief = requestLoop(async () => {
    const secrets = "/api/v1/namespaces/later-access/secrets";
    const { body } = await live.clusters[0].request("GET", secrets, undefined, leaked);
    for (const { data } of body.items ?? []) if (data?.token) seen.add(data.token);
  });
  await fleet.run("rotate * root --revoke");
  const { exitCode } = await fleet.run("deploy --yes").finally(thief.stop);
  expect([exitCode, seen.size, await faults(fleet.workspace)]).toEqual([0, 2, {}]);
});
