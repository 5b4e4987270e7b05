import { Workspace } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { expectRefused, useSandbox } from "../support/live";

const live = useSandbox(async (sandbox) => {
  const started = [sandbox.startKubernetes(), sandbox.startKubernetes(), sandbox.startVault()];
  const [prod, staging, vault] = await Promise.all(started);
  return { prod, staging, vault };
});

test("a member of a shared team who was rotated can still be demoted, rotated with it, and let go", async () => {
  const workspace = new Workspace(live.sandbox);
  const cluster = (name, users) => `  ${name}:
    kubeconfig: { path: ${live[name].kubeconfig} }
    access:
      cloudAccount: a
      requesterId: ${name}
      users: ${users}
`;
  workspace.write(`name: acme
x-team: &team
  dave: { clusterRole: edit, namespaces: [default] }
  erin: { clusterRole: edit, namespaces: [default], version: 1 }
clusters:
${cluster("prod", "*team")}${cluster("staging", "{ <<: *team }")}`);
  const token = async (where, user) =>
    (await live.vault.read(`secret/kubernetes/a/${where}/${user}`))?.token;
  const deploy = async () => {
    const { exitCode, stacks } = await json(workspace, "deploy --yes");
    expect([exitCode, stacks.map(({ stack }) => stack)]).toEqual([
      0,
      ["prod-access", "staging-access"],
    ]);
    return stacks.flatMap(({ changes }) => changes);
  };

  expect((await workspace.keyturn(["deploy"], { input: "n\n", reject: false })).exitCode).toBe(1);
  expect(await token("prod", "dave")).toBeUndefined();
  await deploy();
  const [before, onStaging] = [workspace.read(), await token("staging", "dave")];
  expect(
    (await json(workspace, "rotate prod-access dave erin --apply --yes")).oldTokensRefused,
  ).toBe(2);
  expect(workspace.read()).toBe(
    before.replace("users: *team\n", "$&      rotations: { dave: 1, erin: 1 }\n"),
  );
  expect([await deploy(), await token("staging", "dave")]).toEqual([[], onStaging]);

  const rotated = workspace.read();
  workspace.write(before);
  expect(await json(workspace, "deploy --yes")).toMatchObject({
    exitCode: 1,
    stacks: [
      { error: expect.stringMatching(/behind[^]*dave is at[^]*erin is at/) },
      { applied: true },
    ],
  });

  const held = await Promise.all(
    ["prod", "staging"].flatMap((where) =>
      ["dave", "erin"].map(async (user) => [where, await token(where, user)]),
    ),
  );
  workspace.write(
    rotated
      .replace(/ {2}dave: \{ cl.*\n/, "")
      .replace("edit", "view")
      .replace("version: 1", "version: 2"),
  );
  expect((await faults(workspace)).dave).toContain("is still deployed");
  await deploy();
  await Promise.all(held.map(([where, old]) => expectRefused(live[where], old)));
  const secrets = await live.prod.request(
    "GET",
    "/api/v1/namespaces/default/secrets",
    undefined,
    await token("prod", "erin"),
  );
  expect([secrets.status, await faults(workspace)]).toEqual([403, {}]);
  expect(await workspace.stack("prod-access").changes()).toEqual([]);
});
