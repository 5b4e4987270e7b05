import { json } from "../support/commands";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";

const live = useSandbox(clusterAndVault);

test("plan tells an edit and drift in the user's words, shows no token, and changes nothing", async () => {
  const { workspace, config, token, path } = accessProject(live, "words");
  const users = { alice: editor(), bob: editor(), ci: editor() };
  workspace.write(config({ users }));
  await workspace.keyturn(["deploy", "--yes"]);
  expect((await workspace.keyturn(["plan", "--check"])).stdout).toBe("No changes in 1 stack.");

  const binding =
    "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings/words-access:alice";
  expect((await live.cluster.request("DELETE", binding)).status).toBe(200);
  const erin = { clusterRole: "cluster-admin", clusterWide: true };
  workspace.write(config({ users: { alice: editor(), ci: editor({ version: 2 }), erin } }));
  const words = `Gains:
  erin: +cluster-admin on lab

Losses:
  bob: -edit in default on lab

Added:
  erin is added on lab

Removed:
  bob is removed, and the token dies on lab

Rotations:
  ci rotates 1 → 2 on lab

Drift:
  drift: alice's RoleBinding (in default) was deleted, and is created, which restores +edit in default on lab

1 stack would change: lab-access.`;
  expect((await workspace.keyturn(["plan", "lab-*"])).stdout).toBe(words);

  const { stdout } = await workspace.keyturn(["plan", "--full", "--terraform"]);
  expect(stdout).toMatch(/^Terraform on lab-access:[^]*Plan: \d+ to add/);
  expect(stdout.slice(stdout.indexOf("Gains:"))).toBe(words);
  expect(stdout).not.toMatch(/eyJ|ZXlK/);
  expect(await json(workspace, "plan --check")).toMatchObject({
    exitCode: 1,
    stacksWithWork: ["lab-access"],
  });

  expect(await live.cluster.signIn(await token("bob"))).toBe(200);
  expect(await live.vault.read(path("erin"))).toBeUndefined();
  expect((await live.cluster.request("GET", binding)).status).toBe(404);
});
