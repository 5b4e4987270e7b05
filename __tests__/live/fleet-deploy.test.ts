import { readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { startPostgres } from "../../sandbox/servers/postgres";
import { faults } from "../support/commands";
import { byCluster, fleetAndVault, fleetProject } from "../support/fleet";
import { editor, useSandbox } from "../support/live";

const live = useSandbox(fleetAndVault);
const many = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`u${index}`, editor()]));
const NO_TERRAFORM = { env: { TERRAFORM_BINARY_NAME: "false" } };
const usersIn = (changes) => [
  ...new Set(changes.flatMap(({ address }) => /_user-(\w+?)_/.exec(address)?.[1] ?? [])),
];

test.concurrent("Terraform runs only where it has work, in turn with cdktf", async () => {
  const fleet = fleetProject(live, "turns", [many(2), many(1)]);
  const { workspace } = fleet;
  expect(await fleet.run("deploy --yes")).toMatchObject({ exitCode: 0 });
  const [first, second] = ["c0-access", "c1-access"].map((stack) => {
    const providers = join(workspace.stack(stack).dir, ".terraform", "providers");
    const paths = readdirSync(providers, { recursive: true });
    return realpathSync(
      join(
        providers,
        paths.find((each) => /vault\/[^/]+\/[^/]+$/.test(each)),
      ),
    );
  });
  expect(first).toBe(second);
  expect(await fleet.run("deploy", NO_TERRAFORM)).toMatchObject({ exitCode: 0 });

  fleet.setUser(0, "erin", editor());
  await workspace.cdktf("deploy", "c0-access");
  expect(await fleet.run("deploy", NO_TERRAFORM)).toMatchObject({ exitCode: 0 });

  fleet.setUser(0, "erin");
  fleet.setUser(0, "dave", editor());
  const { c0, c1 } = byCluster(await fleet.run("deploy --yes"), "changes");
  expect([usersIn(c0).sort(), c1]).toEqual([["dave", "erin"], []]);
  expect([await fleet.signIn(0, "dave"), await fleet.token(0, "erin")]).toEqual([200, undefined]);
  expect(await workspace.stack("c0-access").changes()).toEqual([]);
});

test.concurrent("keyturn and Terraform respect each other's lock on a local state", async () => {
  const fleet = fleetProject(live, "locks", [many(1)]);
  await fleet.run("deploy --yes");
  fleet.setUser(0, "erin", editor());
  const terraform = await fleet.workspace.synth("c0-access");
  await terraform.init();
  const whileAsking = async (child, words, work) => {
    let said = "";
    child.all.on("data", (chunk) => (said += chunk));
    await waitFor("the question", () => said.includes(words), 120);
    await work().finally(() => child.stdin.end("no\n"));
    await child;
  };

  const options = { reject: false, env: { TF_INPUT: "1" } };
  await whileAsking(fleet.workspace.keyturn(["deploy"], options), "[y/N]", () =>
    expect(terraform.apply()).rejects.toThrow(/state lock[^]*keyturn/),
  );
  await whileAsking(terraform.raw(["apply"], options), "Enter a value", async () =>
    expect(byCluster(await fleet.run("deploy --yes"), "error").c0).toContain("state lock"),
  );
  expect(await fleet.token(0, "erin")).toBeUndefined();
});

test.concurrent("a deploy mends drift that the providers cannot", async () => {
  const fleet = fleetProject(live, "mends", [
    { ...many(2), audit: editor({ expiresAfter: "1d" }) },
  ]);
  await fleet.run("deploy --yes");
  const bindings = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings";
  const stranger = { kind: "User", apiGroup: "rbac.authorization.k8s.io", name: "mallory" };
  await live.clusters[0].request("PATCH", `${bindings}/mends-access:u0`, { subjects: [stranger] });
  await live.clusters[0].request("PATCH", `${bindings}/mends-access:u1`, { subjects: null });
  await live.vault.api.request("DELETE", "/v1/secret/data/kubernetes/mends/c0/audit");
  expect(Object.keys(await faults(fleet.workspace))).toEqual(["u0", "u1", "audit"]);

  expect(await fleet.run("deploy --yes")).toMatchObject({ exitCode: 0 });
  expect(await faults(fleet.workspace)).toEqual({});
  expect(await fleet.run("deploy", NO_TERRAFORM)).toMatchObject({ exitCode: 0 });
});

test.concurrent("a dead and a stale stack each fail alone", async () => {
  const fleet = fleetProject(live, "alone", Array(3).fill({ alice: editor({ version: 2 }) }));
  await fleet.run("deploy --yes");
  const kubeconfig = readFileSync(fleet.kubeconfig(1), "utf8");
  writeFileSync(fleet.kubeconfig(1), kubeconfig.replace(/127\.0\.0\.1:\d+/, "127.0.0.1:9"));
  fleet.setUser(2, "alice", editor());
  for (const at of [0, 1, 2]) fleet.setUser(at, "erin", editor());

  const result = await fleet.run("deploy --yes");
  expect([result.exitCode, byCluster(result, "error")]).toEqual([
    1,
    { c1: expect.stringContaining("cannot be reached"), c2: expect.stringContaining("behind") },
  ]);
  expect([await fleet.signIn(0, "erin"), await fleet.token(2, "erin")]).toEqual([200, undefined]);
});

test.concurrent("a deploy in parts loses nothing to Ctrl-C or a kill", async () => {
  const fleet = fleetProject(live, "parts", [many(60)]);
  const accounts = async () =>
    (await live.clusters[0].get("/api/v1/namespaces/parts-access/serviceaccounts")).items.length;
  const stopAt = async (count, signal) => {
    const child = fleet.workspace.keyturn(["deploy", "--yes"], { reject: false, detached: true });
    await waitFor("some accounts", async () => (await accounts()) > count, 240);
    // As a terminal or a dying CI runner does it: to keyturn and its Terraforms alike.
    process.kill(-child.pid, signal);
    return child;
  };
  expect((await stopAt(3, "SIGINT")).stdout).toBe("c0-access: failed");
  const { rows } = await fleet.run("status");
  const recorded = readFileSync(fleet.stateFile(0), "utf8").match(
    /"type": "kubernetes_service_account_v1"/g,
  );
  expect([rows.length, recorded.length + 1]).toEqual([60, await accounts()]);

  await stopAt(Math.min((await accounts()) + 3, 59), "SIGKILL");
  expect(await fleet.run("deploy --yes")).toMatchObject({ exitCode: 0 });
  const { workspace } = fleet;
  expect([await faults(workspace), await workspace.stack("c0-access").changes()]).toEqual([{}, []]);
});

test.concurrent("on shared state, only the holders that differ are targeted", async () => {
  await startPostgres(live.sandbox);
  const fleet = fleetProject(live, "targets", [many(2), {}, {}], { state: { postgres: {} } });
  expect(byCluster(await fleet.run("deploy --yes"), "applied")).toEqual({
    c0: true,
    c1: true,
    c2: true,
  });
  fleet.setUser(0, "u1");
  fleet.setUser(0, "erin", editor());
  const [{ changes, outputs }] = (await fleet.run("deploy --yes")).stacks;
  expect([usersIn(changes).sort(), Object.keys(outputs.vault_paths).sort()]).toEqual([
    ["erin", "u1"],
    ["erin", "u0"],
  ]);
  expect(await fleet.workspace.stack("c0-access").changes()).toEqual([]);
});
