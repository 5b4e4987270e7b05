import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { faults, json, statuses } from "../support/commands";
import {
  accessProject,
  applyAndSettle,
  editor,
  expectRefused,
  READ_ONLY,
  useSandbox,
} from "../support/live";

const live = useSandbox(async (sandbox) => {
  const flags = ["--service-account-max-token-expiration=48h"];
  const [cluster, vault] = await Promise.all([
    sandbox.startKubernetes({ flags }),
    sandbox.startVault(),
  ]);
  return { cluster, vault };
});

const audit = (more = {}) => ({ users: { audit: editor({ expiresAfter: "1d", ...more }) } });
const hoursLeft = async (project) =>
  (Date.parse((await live.vault.read(project.path("audit"))).expires_at) - Date.now()) / 3_600_000;

/** Makes the last delivery look so many hours old. */
const age = (project, hours) =>
  live.cluster.request("PATCH", `${project.home}/configmaps/audit-delivery`, {
    data: { delivered_at: new Date(Date.now() - hours * 3_600_000).toISOString() },
  });

test.concurrent(
  "the token is in no state, plan or Secret, and is renewed at half its life",
  async () => {
    const project = accessProject(live, "expiring");
    const { terraform, workspace } = project;
    await project.deploy(audit());
    const first = await project.workingToken("audit");
    expect(await hoursLeft(project)).toBeCloseTo(24, 0);

    const isDue = async () =>
      (await terraform.changes()).some(({ type }) => type.includes("config_map"));
    await age(project, 11.9);
    expect(await isDue()).toBe(false);
    await age(project, 12);
    expect(await isDue()).toBe(true);
    const plan = (await terraform.raw(["show", "-json", "tfplan"])).stdout;
    const unzip =
      "import sys, zipfile; z = zipfile.ZipFile('tfplan'); print([z.read(n) for n in z.namelist()])";
    const planFile = (await live.sandbox.exec("python3", ["-c", unzip], { cwd: terraform.dir }))
      .stdout;
    const log = await applyAndSettle(terraform, ["tfplan"]);
    expect(await project.workingToken("audit")).not.toBe(first);
    expect(await live.cluster.signIn(first)).toBe(200);

    const folder = join(workspace.dir, ".keyturn", "state");
    const states = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
    expect(planFile).toContain("audit-delivery");
    // Every token starts with the same header.
    expect([log, plan, planFile, ...states].join()).not.toContain(first.slice(0, 12));
    expect((await live.cluster.get(`${project.home}/secrets`)).items).toEqual([]);

    const { rows } = await json(workspace, "status --expiring-within 23h");
    expect(rows).toMatchObject([
      { status: "ok", expiresAt: (await live.vault.read(project.path("audit"))).expires_at },
    ]);
    expect(await json(workspace, "status --expiring-within 25h")).toMatchObject({
      exitCode: 1,
      rows: [{ status: "expiring" }],
    });

    await terraform.destroy();
    await expectRefused(live.cluster, first);
    expect((await live.vault.api.request("GET", project.metadataUrl("audit"))).status).toBe(404);
  },
);

test.concurrent("a failed write is made good, and a rotation is never lost", async () => {
  const project = accessProject(live, "unlost");
  await project.deploy(audit());
  const env = { VAULT_TOKEN: await live.vault.tokenWith(READ_ONLY) };
  const [retired, seen] = [[], []];
  const survives = async (terraform, mishap) => {
    const before = await project.workingToken("audit");
    await mishap(terraform);
    expect(await project.token("audit")).toBe(before);
    seen.push(...(await statuses(project.workspace)));
    await applyAndSettle(terraform);
    expect(await project.workingToken("audit")).not.toBe(before);
    retired.push(before);
  };
  const refused = (terraform) => expect(terraform.apply([], { env })).rejects.toThrow("403");

  await age(project, 13);
  await survives(project.terraform, refused);
  await survives(await project.synth(audit({ version: 2 })), refused);
  await survives(await project.synth(audit({ version: 3 })), async (terraform) => {
    const anchor = (await terraform.changes()).find(({ type }) => type === "terraform_data");
    await terraform.apply([`-target=${anchor.address}`]);
  });
  await survives(project.terraform, () =>
    live.cluster.request("DELETE", `${project.home}/serviceaccounts/audit`),
  );
  // A missed renewal leaves a working token.
  expect(seen).toEqual(["audit ok", "audit pending", "audit pending", "audit pending"]);
  await Promise.all(retired.map((token) => expectRefused(live.cluster, token)));
});

test.concurrent(
  "adding and removing expiresAfter leaves a working entry, and kills the old token",
  async () => {
    const project = accessProject(live, "kinds");
    const retired = [];
    for (const [expiresAfter, rotation] of [
      [],
      ["1d"],
      [undefined, "overlap"],
      ["1d", "overlap"],
      [],
    ]) {
      const terraform = await project.synth(audit({ expiresAfter, rotation, version: 2 }));
      // The entry of the other kind is at the same path, so it is not also a row that was removed.
      if (retired.length > 0)
        expect(await statuses(project.workspace)).toEqual([expect.stringMatching(/^audit /)]);
      await applyAndSettle(terraform);
      retired.push(await project.workingToken("audit"));
      expect(Number.isNaN(await hoursLeft(project))).toBe(!expiresAfter);
    }
    await Promise.all(retired.slice(0, -1).map((token) => expectRefused(live.cluster, token)));
  },
);

test.concurrent(
  "verify catches a short grant and an edited entry, and rotate repairs that",
  async () => {
    const project = accessProject(live, "checked");
    await project.deploy(audit({ expiresAfter: "30d" }));
    expect(await hoursLeft(project)).toBeCloseTo(48, 0);
    expect((await faults(project.workspace)).audit).toContain("granted 2880m of the 30d");

    await project.deploy(audit());
    expect(await faults(project.workspace)).toEqual({});
    const entry = await live.vault.read(project.path("audit"));
    const edit = (change) =>
      live.vault.api.request("PUT", project.dataUrl("audit"), {
        body: { data: { ...entry, ...change } },
      });
    await edit({ expires_at: new Date(Date.now() - 1000).toISOString() });
    // The scheduled job starts with this, and must get on to the deploy.
    expect(await json(project.workspace, "status")).toMatchObject({
      exitCode: 0,
      rows: [{ status: "expiring" }],
    });
    expect((await json(project.workspace, "status --expiring-within 1h")).exitCode).toBe(1);
    await live.vault.purge(project.path("audit"));
    expect((await json(project.workspace, "status")).rows).toMatchObject([
      { status: "pending", detail: expect.stringContaining("keyturn rotate lab-access audit") },
    ]);
    expect((await project.workspace.keyturn(["status"])).stdout).not.toContain("never");
    await edit({ token: "edited" });
    expect((await faults(project.workspace)).audit).toContain(
      "edited: run keyturn rotate lab-access audit --apply",
    );
    expect(await json(project.workspace, "rotate lab-access audit --apply --yes")).toMatchObject({
      exitCode: 0,
    });
    expect([await faults(project.workspace), await project.terraform.changes()]).toEqual([{}, []]);
  },
);
