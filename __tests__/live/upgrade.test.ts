import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { peprRuntime } from "../../sandbox/pods/pepr-runtime";
import { Vault } from "../../sandbox/servers/vault";
import { CHECKOUT } from "../../sandbox/workspace";
import { certificatesOf } from "../support/aws";
import { faults, json } from "../support/commands";
import { editor, expectRefused, useSandbox } from "../support/live";
import { createService } from "../support/load-balancer";
import { standIn } from "../support/ovh";
import { createConfigMap, forbidden, PEPR_MODULES, peprProject } from "../support/pepr";
import { hasReleasedCommit, installReleased, RELEASED_COMMIT } from "../support/released";
import {
  addFiles,
  clusterObjects,
  STACKS,
  startServers,
  vaultEntries,
  vaultPath,
  wholeConfig,
} from "../support/whole-project";

const OVH = "shop-cluster";
const ALL_STACKS = [...STACKS, OVH];
const PEPR_ADDRESS = /\.webhook-policy_|pepr/i;

const config = wholeConfig({ pepr: "policy/dist", replicas: 1 });
// peprProject makes a namespace acme-access of its own.
config.name = "upgraded";
config.clusters.lab.access.createNamespaces = ["team"];
config.clusters.lab.access.users.alice = editor({ namespaces: ["default", "team"] });
config.clusters.shop = {
  ovh: { serviceName: "project", region: "GRA11", nodePools: { main: { flavor: "b3-8" } } },
};

const GUARD = /^terraform_data\./;
/** A rotation before the first deploy starts it, with its own names alone. */
const LEDGER = /^kubernetes_config_map_v1\.access_Ledger/;

/** The record, without the keys that a synth adds to a released one. */
const recordOf = ({ dir }) =>
  JSON.stringify(
    JSON.parse(readFileSync(join(dir, "keyturn.stacks.json"), "utf8"), (key, value) =>
      ["guarded", "namespaces"].includes(key) ? undefined : value,
    ),
  );

/** Synthesizes, and returns the arguments of OVH's resources, most of which the stand-ins drop. */
async function synth(workspace) {
  const terraform = await workspace.synth(OVH);
  const text = readFileSync(join(terraform.dir, "cdk.tf.json"), "utf8");
  const { resource } = JSON.parse(text, (key, value) => (key === "//" ? undefined : value));
  standIn(terraform);
  return [resource.ovh_cloud_project_kube, resource.ovh_cloud_project_kube_nodepool];
}

/** Everything that a holder or a client relies on, by name, as the servers have it now. */
async function delivered({ cluster, vault, moto, zone }) {
  const { secrets, mutating, validating } = await clusterObjects(cluster);
  const found = { ...(await vaultEntries(vault, config)), records: await zone.records() };
  for (const { metadata, data } of secrets) found[metadata.name] = data;
  for (const [kind, configurations] of Object.entries({ mutating, validating })) {
    for (const { metadata, webhooks } of configurations) {
      // The CA bundle, and the path with Pepr's secret in it.
      found[`${kind} ${metadata.name}`] = webhooks.map(({ clientConfig }) => clientConfig);
    }
  }
  for (const region of ["us-east-1", "eu-west-1"]) {
    for (const { DomainName, CertificateArn } of await certificatesOf(
      moto,
      "example.com",
      region,
    )) {
      (found[`${DomainName} ${region}`] ??= []).push(CertificateArn);
    }
  }
  return found;
}

async function deployReleased(sandbox) {
  const servers = await startServers(sandbox, (cluster) =>
    peprRuntime(sandbox, cluster, PEPR_MODULES),
  );
  const { workspace } = await peprProject(sandbox, servers.cluster);
  addFiles(workspace, servers.cluster);
  workspace.write(config);
  workspace.use(await installReleased());
  const ovh = await synth(workspace);
  await Promise.all(ALL_STACKS.map((stack) => workspace.stack(stack).apply()));
  workspace.use(CHECKOUT);
  const released = { ovh, record: recordOf(workspace), delivered: await delivered(servers) };
  return { ...servers, workspace, released, savedStates: sandbox.folder("states") };
}

const canRun = hasReleasedCommit();
const lack = `this clone lacks the released commit ${RELEASED_COMMIT}; run git fetch --unshallow`;
// Jest shows neither the names nor the console of a file whose tests are all skipped.
if (!canRun) process.stderr.write(`The upgrade tests are skipped: ${lack}\n`);
const suite = canRun ? describe : describe.skip;

// The tests follow one deployment, so they depend on their order.
suite(`what the released version deployed${canRun ? "" : ` (${lack})`}`, () => {
  const live = useSandbox(deployReleased);
  const states = () => join(live.workspace.dir, ".keyturn", "state");

  /** The planned changes, but for new guards, and those that an upgrade may bring to a Pepr module. */
  async function forbiddenChanges(stacks) {
    const plans = await Promise.all(stacks.map((stack) => live.workspace.stack(stack).changes()));
    const isAllowed = ({ address, action }) =>
      (GUARD.test(address) && action === "create") ||
      (LEDGER.test(address) && ["create", "update"].includes(action)) ||
      (PEPR_ADDRESS.test(address) && ["create", "update", "read"].includes(action));
    return plans.flat().filter((change) => !isAllowed(change));
  }

  /** Runs `rotate --apply`, and returns the names of all that it changed on the servers. */
  async function rotate(what) {
    const before = await delivered(live);
    expect(await json(live.workspace, `rotate ${what} --apply --yes`)).toMatchObject({
      exitCode: 0,
      ok: true,
    });
    const after = await delivered(live);
    expect(Object.keys(after).sort()).toEqual(Object.keys(before).sort());
    const differs = (name) => JSON.stringify(after[name]) !== JSON.stringify(before[name]);
    return Object.keys(after).filter(differs).sort();
  }

  async function expectAllWell() {
    const { workspace, cluster } = live;
    const [{ exitCode, rows }, found] = await Promise.all([
      json(workspace, "status"),
      faults(workspace),
    ]);
    expect([exitCode, rows.filter(({ status }) => status !== "ok"), found]).toEqual([0, [], {}]);
    expect(rows.flatMap(({ name }) => name ?? [])).toEqual(
      expect.arrayContaining([
        ...["admin", ...Object.keys(config.clusters.lab.access.users)],
        ...["controller", "guard", "policy", "site", "api"],
      ]),
    );
    expect(await createService(cluster)).toBeUndefined();
    // The API server takes a moment to notice a new configuration.
    await waitFor("Pepr", async () => (await createConfigMap(cluster)) === "stamped", 10);
    expect(await forbidden(cluster)).toContain("a password belongs in a Secret");
  }

  test("is all there to compare with", () => {
    const present = Object.entries(live.released.delivered).filter(
      ([, value]) => Object.keys(value ?? {}).length > 0,
    );
    expect(present.map(([name]) => name).sort()).toEqual(
      [
        ...["admin", "alice", "ci", "audit", "logs", "ops", "ci-v9.x"].map(vaultPath),
        ...["aws-load-balancer-tls", "guard-tls", "pepr-policy-tls", "pepr-policy-api-path"],
        ...["mutating aws-load-balancer-webhook", "validating guard"],
        ...["mutating pepr-policy", "validating pepr-policy"],
        ...["example.com us-east-1", "example.com eu-west-1", "api.example.com eu-west-1"],
        "records",
      ].sort(),
    );
  });

  test("passes status and verify before any new deploy", async () => {
    await expectAllWell();
    expect(recordOf(live.workspace)).toBe(live.released.record);
  });

  test("is not taken for another Vault's, though it has no pin yet", async () => {
    const { env } = await Vault.start(live.sandbox.processes);
    const { error } = await json(live.workspace, "rotate lab-access alice --apply --yes", { env });
    expect(error).toContain("This vault has nothing of what the stack deployed");
  });

  test("keeps its record, and plans nothing but guards, and a Pepr module's updates and additions", async () => {
    expect(await synth(live.workspace)).toEqual(live.released.ovh);
    expect(recordOf(live.workspace)).toBe(live.released.record);
    expect(await forbiddenChanges(ALL_STACKS)).toEqual([]);
    expect(await delivered(live)).toEqual(live.released.delivered);
  });

  test("rotates a plain and an overlap user before any new deploy", async () => {
    const { cluster, vault, released } = live;
    const paths = ["alice", "ci"].map(vaultPath);
    const [alice, ci] = paths.map((path) => released.delivered[path].token);
    expect(await rotate("lab-access alice ci")).toEqual(paths);
    expect([await cluster.signIn(alice), await cluster.signIn(ci)]).toEqual([401, 200]);
    for (const path of paths)
      expect(await cluster.signIn((await vault.read(path)).token)).toBe(200);
  });

  test.each([
    ["lab-webhooks guard", ["guard-tls"]],
    ["lab-load-balancer", ["aws-load-balancer-tls"]],
    ["certificates site", ["example.com eu-west-1", "example.com us-east-1"]],
  ])("rotates %s before any new deploy", async (what, changed) => {
    expect(await rotate(what)).toEqual(changed);
  });

  test("keeps every token, key, bundle, path, ARN and record through a new deploy", async () => {
    const { workspace } = live;
    cpSync(states(), live.savedStates, { recursive: true });
    const before = await delivered(live);
    await synth(workspace);
    expect(await forbiddenChanges(ALL_STACKS)).toEqual([]);
    await Promise.all(ALL_STACKS.map((stack) => workspace.stack(stack).apply(["tfplan"])));
    for (const stack of ["lab-access", "lab-webhooks"])
      expect(await workspace.stack(stack).changes()).toEqual([]);
    expect(await delivered(live)).toEqual(before);
    await expectAllWell();
    expect([recordOf(workspace), live.pods.errors]).toEqual([live.released.record, []]);
  });

  test("is removed from states that have had no new deploy", async () => {
    const { workspace, cluster } = live;
    // The deploy replaced nothing, so the states from before it still name the real things.
    cpSync(live.savedStates, states(), { recursive: true });
    const entries = Object.values(await vaultEntries(live.vault, config));

    const lab = await json(workspace, "remove lab --yes");
    expect(lab).toMatchObject({ exitCode: 0 });
    expect(lab.destroyed.sort()).toEqual(["lab-access", "lab-load-balancer", "lab-webhooks"]);
    expect(await json(workspace, "remove certificates --yes")).toMatchObject({ exitCode: 0 });

    expect(await delivered(live)).toEqual({ records: [] });
    for (const { token } of entries) await expectRefused(cluster, token);
    expect((await cluster.get("/api/v1/namespaces/team")).status.phase).toBe("Active");
    expect(Object.keys(JSON.parse(recordOf(workspace)).stacks)).toEqual([OVH]);
  });
});
