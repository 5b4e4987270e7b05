import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { TerraformVariable, Testing } from "cdktf";
import fc from "fast-check";
import { ScopedAccess } from "../../../lib";
import { addresses, blocks, CA_DATA, SEED, synthJson } from "../../support/synth";

const base = {
  name: "acme",
  server: "https://k8s.example.com",
  caData: CA_DATA,
  cloudAccount: "retail",
  requesterId: "req-1",
};
const editor = { clusterRole: "edit", namespaces: ["shop"] };
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
const build = (props) => (stack) => new ScopedAccess(stack, "access", { ...base, ...props });
const synth = (props) => synthJson(build(props));
const accounts = (json) => blocks(json, "kubernetes_service_account_v1");

test("snapshot: one user", () => {
  expect(Testing.synthScope(build({ users: { alice: editor } }))).toMatchSnapshot();
});

test("snapshot: a management account, overlap, inline rules and a created namespace", () => {
  const users = { ci: { rules, namespaces: ["shop"], rotation: "overlap", version: 2 } };
  const props = { users, admin: { username: "renewer" }, createNamespaces: ["shop"] };
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("the anchor replaces account and Secret, and both carry the version themselves", () => {
  const json = synth({ users: { alice: { ...editor, version: 3 } } });
  const anchor = blocks(json, "terraform_data").find(({ input }) => input === "3");
  const [account] = accounts(json);
  const [secret] = blocks(json, "kubernetes_secret_v1");
  expect(account).toMatchObject({
    automount_service_account_token: false,
    metadata: { name: "alice", namespace: "acme-access", generate_name: "keyturn-v3-" },
  });
  expect(secret.metadata.generate_name).toBe("alice-token-v3-");
  for (const { lifecycle } of [account, secret]) {
    expect(lifecycle.replace_triggered_by).toContain(anchor.address);
  }
});

test.each([
  [1, ["ci-v1"]],
  [2, ["ci-v1", "ci-v2"]],
  [7, ["ci-v6", "ci-v7"]],
])("overlap at version %i has the accounts %p, all bound", (version, names) => {
  const json = synth({ users: { ci: { ...editor, rotation: "overlap", version } } });
  const [{ subject }] = blocks(json, "kubernetes_role_binding_v1");
  expect(
    accounts(json)
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(names);
  expect(subject.map(({ name }) => name).sort()).toEqual(names);
});

test("kubeconfigs of two clusters share no name", () => {
  const names = (requesterId) =>
    blocks(
      synth({ requesterId, users: { alice: editor } }),
      "vault_generic_secret",
    )[0].data_json.match(/(?<="name" = ")[^"]+/g);
  expect(names("a")).toHaveLength(3);
  expect(names("a").filter((name) => names("b").includes(name))).toEqual([]);
});

test("every resource takes the given provider, and props may be tokens", () => {
  const json = synthJson((stack) => {
    const variable = new TerraformVariable(stack, "v", {});
    const [text, number] = [variable.stringValue, variable.numberValue];
    build({
      name: text,
      server: text,
      caData: text,
      requesterId: text,
      createNamespaces: ["shop"],
      users: { alice: { rules, namespaces: [text], version: number } },
      providers: {
        kubernetes: new KubernetesProvider(stack, "kubernetes", { alias: "mine" }),
        vault: new VaultProvider(stack, "vault", { alias: "mine" }),
        helm: new HelmProvider(stack, "helm", { alias: "mine" }),
      },
    })(stack);
  });
  const { terraform_data, ...others } = { ...json.resource, ...json.data };
  for (const [type, resources] of Object.entries(others)) {
    for (const { provider } of Object.values(resources)) {
      expect(provider).toBe(`${type.split("_")[0]}.mine`);
    }
  }
  expect(Object.values(terraform_data).map(({ input }) => input)).toContain("${tostring(var.v)}");
  expect(accounts(json)[0].metadata.namespace).toBe("${var.v}-access");
});

test.each([
  [{ users: { admin: editor } }, '"admin" is kept for the management account'],
  [{ admin: { username: "ops" }, users: { ops: editor } }, '"ops" is kept for the management'],
  [{ users: { default: editor } }, "the account that Kubernetes makes itself"],
  [{ users: { Alice: editor } }, '"Alice" is not a name that Kubernetes accepts'],
  [{ users: { ["a".repeat(241)]: editor } }, "at most 240 characters"],
  [{ users: { a: { namespaces: ["shop"] } } }, "needs clusterRole or rules"],
  [{ users: { a: { clusterRole: "edit" } } }, "needs namespaces or clusterWide"],
  [{ users: { a: { clusterRole: "edit", clusterWide: false } } }, "needs namespaces or"],
  [{ users: { a: { ...editor, clusterWide: true } } }, "has both namespaces and clusterWide"],
  [{ users: { a: { ...editor, rules } } }, "has both clusterRole and rules"],
  [{ users: { a: { ...editor, namespaces: [] } } }, "namespaces: is empty"],
  [{ users: { a: { rules: [{ ...rules[0], resourceNames: [] }] } } }, "resourceNames: is empty"],
  [{ users: { a: { ...editor, version: 0 } } }, "0 is out of range"],
  [{ users: { a: { ...editor, namespaces: ["acme-access"] } } }, "is the access namespace"],
  [{ createNamespaces: ["acme-access"] }, "is the access namespace"],
  [{ users: { ci: { ...editor, rotation: "overlap" }, "ci-v9": editor } }, 'overlapping user "ci"'],
  ...["a/b", "..", "a..b", ".", "", "a b", "${x}"].map((id) => [{ requesterId: id }, "Vault path"]),
  [{ mount: "a/../b" }, "is not a Vault mount"],
  [{ caData: "-----BEGIN CERTIFICATE-----" }, "give base64 of the PEM"],
])("refuses %j", (props, message) => {
  expect(() => synth(props)).toThrow(message);
});

test("look-alike names are refused, or share no address, object name or Vault path", async () => {
  const name = fc
    .array(fc.constantFrom("a", "b", ".", "-", "-v1", "-v2", "1"), { maxLength: 2 })
    .map((parts) => `a${parts.join("")}`.replace(/[.-]+$/, "").replace(/[.-]{2}/, "."));
  const user = fc.record({
    rotation: fc.constantFrom("revoke", "overlap"),
    version: fc.constantFrom(1, 2, 3),
  });
  await fc.assert(
    fc.property(fc.dictionary(name, user, { minKeys: 2, maxKeys: 6 }), (given) => {
      const entries = Object.entries(given);
      const users = Object.fromEntries(entries.map(([key, more]) => [key, { ...editor, ...more }]));
      const clash = (key) => /-v[1-9]\d*$/.test(key) && given[key.replace(/-v\d+$/, "")];
      if (entries.some(([key]) => clash(key)?.rotation === "overlap")) {
        return expect(() => synth({ users })).toThrow("overlapping user");
      }
      const json = synth({ users });
      const count = entries.flatMap(([, u]) =>
        u.rotation === "overlap" && u.version > 1 ? [1, 1] : 1,
      );
      expect(new Set(accounts(json).map(({ metadata }) => metadata.name)).size).toBe(count.length);
      expect(new Set(addresses(json)).size).toBe(6 + 3 * count.length + 3 * entries.length);
      const paths = blocks(json, "vault_generic_secret").map(({ path }) => path);
      expect(new Set(paths).size).toBe(entries.length);
    }),
    { ...SEED, numRuns: 40 },
  );
});
