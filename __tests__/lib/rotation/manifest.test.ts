import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack, TerraformVariable, Testing } from "cdktf";
import { ScopedAccess } from "../../../lib";
import { CA_DATA } from "../../support/synth";

const manifestOf = (stack) => stack.toTerraform()["//"].keyturn.rotatables;
const props = {
  ...{
    name: "acme",
    server: "https://a.example.com",
    caData: CA_DATA,
    cloudAccount: "a",
    requesterId: "b",
  },
  users: { alice: { clusterRole: "view", namespaces: ["shop"] } },
};

test("a token is left out, and named as unknown where the commands need it", () => {
  const stack = new TerraformStack(Testing.app(), "own");
  const variable = new TerraformVariable(stack, "secret", {});
  const kubernetes = new KubernetesProvider(stack, "other", { alias: "other" });
  const users = { alice: { ...props.users.alice, version: variable.numberValue } };
  const unknown = { requesterId: variable.stringValue, server: variable.stringValue };
  new ScopedAccess(stack, "access", { ...props, ...unknown, users, providers: { kubernetes } });

  const [{ resources, ...alice }] = manifestOf(stack);
  expect(alice).toEqual({
    kind: "token",
    name: "alice",
    unknown: ["vaultPath"],
    facts: {
      ...{ namespace: "acme-access", account: "alice", clusterProvider: "kubernetes.other" },
      binding: "acme-access:alice",
      grants: [props.users.alice],
    },
  });
});

test("a stack whose last user has left still has a manifest", () => {
  const stack = new TerraformStack(Testing.app(), "own");
  new ScopedAccess(stack, "access", { ...props, users: {} });
  expect(manifestOf(stack)).toEqual([]);
});

test("two things of one name stay apart", () => {
  const stack = new TerraformStack(Testing.app(), "own");
  for (const name of ["shop", "bank"]) new ScopedAccess(stack, name, { ...props, name });
  expect(manifestOf(stack).map(({ name }) => name)).toEqual(["alice", "own/bank/user-alice"]);
});
