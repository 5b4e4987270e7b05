import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startEks } from "../../sandbox/servers/eks";
import { annotate, DRIFTS, inVault, label, patch, remove, rewrite } from "../support/drifts";
import { foreseen, planned, recorded } from "../support/foresight";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";

/** Holds `findDifferences` against a full plan of the same stack. */

const live = useSandbox(clusterAndVault);
const rules = [
  { apiGroups: [""], resources: ["pods", "pods/log"], verbs: ["list", "get"] },
  { apiGroups: ["apps", ""], resources: ["deployments"], verbs: ["get"], resourceNames: ["web"] },
];
const five = (name, user) =>
  Object.fromEntries([..."abcde"].map((each) => [`${name}-${each}`, user]));
const FEATURES = {
  createNamespaces: ["shop"],
  admin: { username: "renewer" },
  users: {
    ci: editor({ rotation: "overlap", version: 2, namespaces: ["shop", "default"] }),
    odd: editor({ contextName: `<é> "\${x}" \\ ${"a long name, ".repeat(9)}😀` }),
    brief: editor({ expiresAfter: "12h", rotation: "overlap" }),
  },
};
const ACCESS = {
  ...FEATURES,
  users: {
    ...FEATURES.users,
    old: editor({ adoptSecret: "old" }),
    ...five("lasting", { rules, namespaces: ["default"] }),
    ...five("expiring", { rules, clusterWide: true, expiresAfter: "12h" }),
  },
};

const ownerOf = (address) => /user-([^_]+)_/.exec(address)?.[1] ?? address;
const ownersOf = (addresses) => [...new Set(addresses.map(ownerOf))].sort();
const withUsers = (users) => ({ ...ACCESS, users: { ...ACCESS.users, ...users } });

let project;
const foresee = () => foreseen(project, live.sandbox.env);
const find = (pattern) => recorded(project).find(({ address }) => pattern.test(address));

/** Checks that keyturn lists all that Terraform does. */
async function compare() {
  const [ours, theirs] = [await foresee(), await planned(project)];
  expect(theirs.filter((address) => !(address in ours))).toEqual([]);
  return { ours, theirs };
}

async function repair() {
  await project.terraform.apply();
  expect(await foresee()).toEqual({});
}

beforeAll(async () => {
  project = accessProject(live, "acme");
  const post = (path, name, more = {}, metadata = {}) =>
    live.cluster.request("POST", path, { metadata: { name, ...metadata }, ...more });
  await post("/api/v1/namespaces", "acme-access");
  await post(`${project.home}/serviceaccounts`, "old");
  const annotations = { "kubernetes.io/service-account.name": "old" };
  await post(
    `${project.home}/secrets`,
    "old",
    { type: "kubernetes.io/service-account-token" },
    { annotations },
  );
  await (await project.synth(ACCESS)).apply();
});

test("nothing is listed for a deployed stack, nor for changes that no plan sees", async () => {
  expect(await foresee()).toEqual({});
  const harmless = [
    [/^kubernetes_namespace/, label("istio-injection", "enabled")],
    [/^kubernetes_namespace/, annotate("owner", "platform")],
    [/user-ci_A_Account/, annotate("keyturn.dev/issued-at", "2020-01-01T00:00:00Z")],
    [/user-ci_B_Account/, annotate("keyturn.dev/issued-at", null)],
    [/user-ci_A_Account/, patch({ automountServiceAccountToken: null })],
    [/user-ci_A_Token/, label("kubernetes.io/legacy-token-last-used", "2020-01-01")],
    [/user-ci_A_Token/, patch({ data: { more: btoa("1") } })],
    [/lasting-a.*Role/, annotate("kubectl.kubernetes.io/last-applied-configuration", "{}")],
    [/lasting-a.*Role/, patch({ rules: [{ ...rules[0], verbs: ["get", "list"] }, rules[1]] })],
    [/user-ci_Entry/, rewrite({})],
    [/user-brief_Expiring_Entry/, rewrite({ token: "x" })],
    [/user-brief_Expiring_Entry/, inVault("POST", "metadata", { max_versions: 3 })],
  ];
  for (const [pattern, drift] of harmless) await drift(live, find(pattern));
  expect(await compare()).toEqual({ ours: {}, theirs: [] });
});

describe("an edit to the file", () => {
  const edited = (name, change) => ({ [name]: { ...ACCESS.users[name], ...change } });
  afterAll(() => project.synth(ACCESS));

  test.each([
    ["a new user", () => withUsers({ erin: editor() })],
    [
      "one change for each user",
      () =>
        withUsers({
          ...edited("lasting-a", { version: 2 }),
          ...edited("lasting-b", { rules: [rules[0]] }),
          ...edited("lasting-c", { namespaces: ["default", "shop"] }),
          ...edited("lasting-d", { expiresAfter: "1h" }),
          ...edited("lasting-e", { rotation: "overlap" }),
          ...edited("expiring-a", { expiresAfter: "13h" }),
          ...edited("expiring-b", { contextName: "other" }),
          ...edited("expiring-c", { rules: [{ ...rules[0], verbs: ["get", "list"] }, rules[1]] }),
          ...edited("expiring-d", { expiresAfter: undefined }),
          ...edited("ci", { version: 3 }),
          ...edited("odd", { contextName: undefined }),
          ...edited("brief", { clusterRole: "view" }),
          ...edited("old", { adoptSecret: undefined }),
          "expiring-e": undefined,
        }),
    ],
    ["another server", () => ({ ...ACCESS, server: "https://127.0.0.1:1" })],
    ["another folder", () => ({ ...ACCESS, requesterId: "other" })],
    [
      "namespaces and the management account",
      () => ({ ...ACCESS, createNamespaces: ["shop", "new"], deleteNamespaces: true, admin: {} }),
    ],
  ])("lists the same holders and shared addresses as the plan: %s", async (_, access) => {
    await project.synth(access());
    const { ours, theirs } = await compare();
    expect(theirs).not.toEqual([]);
    expect(ownersOf(Object.keys(ours))).toEqual(ownersOf(theirs));
    expect(Object.values(ours).filter(Boolean)).toEqual([]);
  });

  test("lists each guard that stops the plan", async () => {
    const users = { ...edited("ci", { version: 1 }), erin: editor({ namespaces: ["none"] }) };
    await project.workspace.synth("lab-access", {
      ...project.config(withUsers(users)),
      name: "acme",
    });
    const { theirs } = await compare();
    expect(
      theirs.filter((address) => /Ledger_Last|Namespaces_Existing/.test(address)),
    ).toHaveLength(2);
  });
});

describe("drift in what the holders share", () => {
  const helm = (...args) =>
    live.sandbox.exec("helm", [
      ...args,
      "-n",
      "acme-access",
      "--kubeconfig",
      live.cluster.kubeconfig,
    ]);
  const ledger = () => find(/Ledger_Versions/);
  const release = () => find(/^helm_release/);
  const shop = { type: "kubernetes_namespace_v1", metadata: [{ name: "shop" }] };

  test("a lost line of the ledger, and a deleted namespace that keyturn made", async () => {
    await Promise.all([patch({ data: { ci: null } })(live, ledger()), remove(live, shop)]);
    const { ours } = await compare();
    expect(ownersOf(Object.keys(ours))).toEqual(["ci", release().address, ledger().address]);
    expect(ours[ledger().address]).toBe("was changed: data");
  });

  test("a deleted ledger, and a failed release", async () => {
    await remove(live, ledger());
    const chart = join(project.terraform.dir, "kept-objects");
    const refused = { apiVersion: "v1", kind: "Namespace", metadata: { name: "_" } };
    const values = ["--reuse-values", "--set", `manifests=${btoa(JSON.stringify(refused))}`];
    await expect(helm("upgrade", release().name, chart, ...values)).rejects.toThrow();
    expect((await compare()).ours).toMatchObject({
      [ledger().address]: "was deleted",
      [release().address]: "was changed: status",
    });
  });

  test("a deleted release, and a tainted account", async () => {
    await helm("uninstall", release().name);
    const account = find(/user-odd_A_Account/).address;
    await project.terraform.raw(["taint", account]);
    const { ours, theirs } = await compare();
    expect([ours[release().address], theirs]).toEqual([
      "was deleted",
      expect.arrayContaining([account]),
    ]);
  });

  test("a sealed Vault puts its entries in doubt, and calls nothing drift", async () => {
    const ours = await live.vault.whileSealed(foresee);
    const entries = recorded(project).filter(({ address }) => /_Entry_/.test(address));
    expect(entries.length).toBeGreaterThan(0);
    for (const { address } of entries) expect(ours).toHaveProperty([address], undefined);
  });
});

test("drift in each field of a holder's resources is told at its address", async () => {
  // Each drift gets an object of its own. The accounts are those with no Secret to take along.
  const pool = (type) =>
    type.includes("service_account") ? /user-expiring/ : /user-(lasting|expiring)/;
  const waiting = Object.entries(DRIFTS).map(([type, drifts]) => [type, [...drifts]]);
  while (waiting.some(([, drifts]) => drifts.length > 0)) {
    await repair();
    const [all, drifted] = [recorded(project), []];
    for (const [type, drifts] of waiting) {
      for (const object of all.filter(
        (each) => each.type === type && pool(type).test(each.address),
      )) {
        if (drifts.length === 0) break;
        await drifts.shift()(live, object);
        drifted.push(object.address);
      }
    }
    const { ours } = await compare();
    expect(
      Object.keys(ours)
        .filter((address) => ours[address])
        .sort(),
    ).toEqual(drifted.sort());
    expect(ownersOf(Object.keys(ours))).toEqual(ownersOf(drifted));
    expect(JSON.stringify(ours)).not.toMatch(/eyJ|another|mallory/);
  }
});

test("nothing is listed with OpenTofu, on EKS, for a stack that signs in with its own account", async () => {
  await Promise.all([live.sandbox.startMoto(), startEks(live.sandbox, live.cluster)]);
  const env = await live.sandbox.openTofu();
  const own = accessProject(live, "own", { env });
  const config = own.config({ ...FEATURES, createNamespaces: ["shop"] });
  const { lab } = config.clusters;
  lab.eks = { name: "lab", region: "eu-west-1" };
  await (await own.workspace.synth("lab-access", config)).apply();

  const { kubeconfig } = await live.vault.read(own.path("admin").replace("kubernetes", "aws"));
  lab.kubeconfig.path = join(own.workspace.dir, "own.kubeconfig");
  writeFileSync(lab.kubeconfig.path, kubeconfig);
  await own.workspace.synth("lab-access", config);
  expect([await foreseen(own, live.sandbox.env), await planned(own)]).toEqual([{}, []]);

  lab.access.admin = { ...FEATURES.admin, version: 2 };
  await own.workspace.synth("lab-access", config);
  expect(Object.keys(await foreseen(own, live.sandbox.env))).toContain(
    "data.kubernetes_resource.own_account",
  );
});
