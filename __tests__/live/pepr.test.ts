import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { waitFor } from "../../engine/clients/wait";
import { peprRuntime } from "../../sandbox/pods/pepr-runtime";
import { Pods } from "../../sandbox/pods/pods";
import { faults, json, statuses } from "../support/commands";
import { applyAndSettle, useSandbox } from "../support/live";
import {
  createConfigMap,
  expectPolicy,
  forbidden,
  PEPR_MODULES,
  peprProject,
  registrations,
} from "../support/pepr";
import { requestLoop } from "../support/request-loop";

// The tests follow one module through its life, so they depend on their order.
const live = useSandbox(async (sandbox) => {
  const pods = await Pods.start(sandbox, (cluster) => peprRuntime(sandbox, cluster, PEPR_MODULES));
  return { pods, cluster: pods.cluster, project: await peprProject(sandbox, pods.cluster) };
});

const settings = {};
const synth = (change) =>
  live.project.workspace.synth(
    "lab-webhooks",
    live.project.config(Object.assign(settings, change)),
  );
const SECRETS = "/api/v1/namespaces/pepr-system/secrets";
const manifest = () =>
  parseAllDocuments(
    readFileSync(join(live.project.folder, "dist", "pepr-module-policy.yaml"), "utf8"),
  ).map((document) => document.toJS());

test("the module runs from the cluster's Secrets, and admits as it should", async () => {
  const terraform = await synth({});
  const log = await applyAndSettle(terraform);
  await expectPolicy(live.cluster);

  const { data } = await live.cluster.get(`${SECRETS}/pepr-policy-api-path`);
  const synthesized = readFileSync(join(terraform.dir, "cdk.tf.json"), "utf8");
  const theirs = manifest().find(({ metadata }) => metadata.name === "pepr-policy-api-path").data;
  expect(atob(data.value)).toMatch(/^[0-9a-f]{64}$/);
  for (const secret of [atob(data.value), atob(theirs.value), theirs.value, "PRIVATE KEY"]) {
    expect(log + synthesized).not.toContain(secret);
  }

  await live.cluster.request("POST", "/api/v1/namespaces/shop/configmaps", {
    metadata: { name: "seen" },
  });
  const watcher = live.pods
    .in("pepr-system")
    .find(({ metadata }) => metadata.name.includes("watcher"));
  await waitFor("the watcher", () => live.pods.logOf(watcher).includes("saw seen"));
});

test("the workload has all that Pepr's own manifest has", async () => {
  const sorted = (list, key) => list?.toSorted((a, b) => a[key].localeCompare(b[key]));
  const essentials = {
    Deployment: ({ spec: { replicas, selector, strategy, template } }) => {
      const { containers, volumes, securityContext, ...pod } = template.spec;
      const [
        { env, volumeMounts, securityContext: own, livenessProbe, readinessProbe, ...container },
      ] = containers;
      return {
        ...{
          replicas,
          selector,
          pod,
          container,
          ...(strategy?.type === "Recreate" && { strategy }),
        },
        env: sorted(env, "name"),
        mounts: sorted(volumeMounts, "name"),
        // The code's Secret has its hash in its name.
        secrets: sorted(volumes, "name").map(({ secret }) =>
          secret.secretName.replace(/(-module).*/, "$1"),
        ),
        security: { ...securityContext, ...own },
        probes: [livenessProbe.httpGet, readinessProbe.httpGet],
      };
    },
    Service: ({ spec }) => ({ ports: spec.ports, selector: spec.selector }),
    ClusterRole: ({ rules }) => ({ rules }),
  };
  const urls = {
    Deployment: (name) => `/apis/apps/v1/namespaces/pepr-system/deployments/${name}`,
    Service: (name) => `/api/v1/namespaces/pepr-system/services/${name}`,
    ClusterRole: (name) =>
      `/apis/rbac.authorization.k8s.io/v1/clusterroles/keyturn-webhook:${name}`,
  };
  const compared = manifest().filter(({ kind }) => essentials[kind]);
  expect(compared).toHaveLength(5);
  for (const theirs of compared) {
    const ours = await live.cluster.get(urls[theirs.kind](theirs.metadata.name));
    expect(essentials[theirs.kind](ours)).toMatchObject(essentials[theirs.kind](theirs));
  }

  const hooks = (configuration) =>
    configuration.webhooks.map(
      ({ rules, failurePolicy, timeoutSeconds, sideEffects, matchPolicy }) => ({
        ...{ rules, failurePolicy, timeoutSeconds, sideEffects, matchPolicy },
      }),
    );
  const built = manifest().filter(({ webhooks }) => webhooks);
  expect((await registrations(live.cluster)).map(hooks)).toMatchObject(built.map(hooks));
});

test("a rebuild of the same code changes nothing", async () => {
  const before = manifest();
  await live.project.build();
  expect(manifest()).not.toEqual(before);
  expect(await (await synth({})).changes()).toEqual([]);
});

test("no request fails while the certificate, the CA and the code change", async () => {
  const { pods, project, cluster } = live;
  const loop = requestLoop(async () => (await createConfigMap(cluster)).replace("stamped", ""));
  const names = () => pods.in("pepr-system").map(({ metadata }) => metadata.name);
  try {
    for (const change of [{ certificateVersion: 2 }, { caVersion: 2 }]) {
      const before = names();
      await applyAndSettle(await synth(change));
      expect(await loop.failuresSoFar()).toEqual([]);
      expect(names().filter((name) => before.includes(name))).toEqual([]);
    }

    project.edit("a Secret", "a vault");
    await project.build();
    const old = pods.in("pepr-system").find(({ metadata }) => !metadata.name.includes("watcher"));
    pods.paused = true;
    const apply = applyAndSettle(await synth({}));
    await waitFor("the roll-out to begin", async () => {
      return (await cluster.get("/api/v1/namespaces/pepr-system/pods")).items.length > 3;
    });
    // An old pod that restarted now would still find its code.
    expect([...(await pods.filesOf(old)).keys()].join()).toContain(old.spec.containers[0].args[1]);
    pods.paused = false;
    await apply;
    expect(await loop.failuresSoFar()).toEqual([]);
  } finally {
    await loop.stop();
  }
  expect(await forbidden(cluster)).toContain("belongs in a vault");
  expect((await cluster.get(SECRETS)).items).toHaveLength(3);
  expect(pods.errors).toEqual([]);
});

test("rotate renews the certificate, and takes a new API path only when asked", async () => {
  const { workspace, config } = live.project;
  const rotate = () => json(workspace, "rotate lab-webhooks policy --apply --yes");
  workspace.write(config({ ...settings, apiPathVersion: 2 }));
  expect(await rotate()).toMatchObject({
    fileWritten: false,
    error: expect.stringMatching(/not the rotation[^]*ApiPathSeed/),
  });

  workspace.write(config(settings));
  expect(await rotate()).toMatchObject({ exitCode: 0, rotated: [{ to: 3 }] });
  expect(await (await synth({ certificateVersion: 3 })).changes()).toEqual([]);
  expect([await faults(workspace), await forbidden(live.cluster)]).toEqual([
    {},
    expect.stringContaining("belongs in a vault"),
  ]);

  const apiPath = async () =>
    atob((await live.cluster.get(`${SECRETS}/pepr-policy-api-path`)).data.value);
  for (const [flag, rotated] of [
    ["--api-path", [{ kind: "api-path", to: 2 }]],
    [
      "--revoke",
      [
        { kind: "ca", to: 5 },
        { kind: "api-path", to: 3 },
      ],
    ],
  ]) {
    const old = await apiPath();
    const result = await json(workspace, `rotate lab-webhooks policy ${flag} --apply --yes`);
    expect(result).toMatchObject({ exitCode: 0, rotated });
    const called = (await registrations(live.cluster)).map(
      ({ webhooks }) => webhooks[0].clientConfig.service.path,
    );
    const current = await apiPath();
    expect([current === old, called]).toEqual([
      false,
      [`/mutate/${current}`, `/validate/${current}`],
    ]);
    await waitFor(
      "the policy",
      async () => (await forbidden(live.cluster)).includes("in a vault"),
      20,
    );
  }
  expect(await statuses(workspace)).toEqual(["policy ok", "policy ok", "policy ok"]);
  expect(await (await synth({ caVersion: 5, apiPathVersion: 3 })).changes()).toEqual([]);

  const without = config(settings);
  without.clusters.lab.webhooks = {};
  workspace.write(without);
  expect(await statuses(workspace)).toEqual(["pepr-policy removed"]);
});

test("verify finds a lost watcher and an unfinished roll-out, which rotate need not wait for", async () => {
  const { cluster, pods, project } = live;
  const { workspace } = project;
  const untilSound = () => waitFor("the pods", async () => !(await faults(workspace)).policy, 30);
  const terraform = await synth({ wait: false });
  const deployments = "/apis/apps/v1/namespaces/pepr-system/deployments";
  await cluster.request("DELETE", `${deployments}/pepr-policy-watcher`);
  expect((await faults(workspace)).policy).toMatch(/missing a Deployment .*: run keyturn deploy/);
  await terraform.apply();
  await untilSound();

  pods.paused = true;
  expect((await json(workspace, "rotate lab-webhooks policy --apply --yes")).exitCode).toBe(0);
  expect((await faults(workspace)).policy).toContain("has not finished, so old pods still serve");
  expect(await statuses(workspace)).toContain("policy pending");
  pods.paused = false;
  await untilSound();
  settings.certificateVersion++;
});

test("destroy leaves the cluster accepting writes", async () => {
  await (await synth({})).destroy();
  expect([await registrations(live.cluster), await forbidden(live.cluster)]).toEqual([[], "plain"]);
});
