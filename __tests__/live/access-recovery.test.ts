import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { Vault } from "../../sandbox/servers/vault";
import {
  accessProject,
  applyAndSettle,
  clusterAndVault,
  editor,
  expectRefused,
  READ_ONLY,
  useSandbox,
} from "../support/live";

const live = useSandbox(clusterAndVault);
const alice = (version) => ({ admin: {}, users: { alice: editor({ version }) } });

/** Raises the version, lets the first attempt go wrong, and expects a plain apply to finish. */
async function survives(name, mishap, vault = live.vault) {
  const project = accessProject({ ...live, vault }, name, { env: vault.env });
  await project.deploy(alice(1));
  const request = `${project.home}/serviceaccounts/alice/token`;
  const minted = (await live.cluster.request("POST", request, {})).body.status.token;
  const old = await project.workingToken("alice");
  expect(await live.cluster.signIn(minted)).toBe(200);

  const terraform = await project.synth(alice(2));
  await mishap(terraform);
  expect(await project.token("alice")).toBe(old);
  await applyAndSettle(terraform);

  await Promise.all([old, minted].map((token) => expectRefused(live.cluster, token)));
  await project.workingToken("alice");
}

const interrupt = (signal, line) => async (terraform) => {
  const apply = terraform.raw(["apply", "-auto-approve"], { detached: true, reject: false });
  let sent = false;
  apply.stdout.on("data", (chunk) => {
    // To its process group, as a terminal or a dying CI runner would.
    if (!sent && line.test(String(chunk))) sent = process.kill(-apply.pid, signal);
  });
  expect((await apply).failed).toBe(true);
};

describe("a rotation is not lost when", () => {
  test.concurrent("Vault refuses the write", () =>
    survives("refused", async (terraform) => {
      const VAULT_TOKEN = await live.vault.tokenWith(READ_ONLY);
      await expect(terraform.apply([], { env: { VAULT_TOKEN } })).rejects.toThrow("403");
    }),
  );

  test.concurrent("Vault is down, before the plan or after it", async () => {
    const vault = await Vault.start(live.sandbox.processes);
    const mishap = async (terraform) => {
      await terraform.changes();
      await vault.whileSealed(async () => {
        await expect(terraform.run(["plan"])).rejects.toThrow("sealed");
        await expect(terraform.run(["apply", "tfplan"])).rejects.toThrow("sealed");
      });
    };
    await survives("down", mishap, vault);
  });

  test.concurrent("Terraform is interrupted", () =>
    survives("interrupted", interrupt("SIGINT", /Token\w+: Destroying/)),
  );

  test.concurrent("Terraform is killed", () =>
    survives("killed", interrupt("SIGKILL", /Token\w+: Creating/)),
  );

  test.concurrent("only the anchor is applied", () =>
    survives("targeted", async (terraform) => {
      const anchors = (await terraform.changes()).filter(({ type }) => type === "terraform_data");
      expect(anchors).toHaveLength(1);
      await terraform.apply([`-target=${anchors[0].address}`]);
    }),
  );
});

test.concurrent("the next apply repairs what was deleted or edited by hand", async () => {
  const project = accessProject(live, "repair");
  const names = ["account", "secret", "edited", "deleted", "purged"];
  await project.deploy({ users: Object.fromEntries(names.map((name) => [name, editor()])) });
  const before = await Promise.all(names.map(project.token));
  const secretOf = async (user) =>
    (await live.cluster.request("GET", `${project.home}/secrets`)).body.items
      .map(({ metadata }) => metadata.name)
      .find((name) => name.startsWith(user));

  await live.cluster.request("DELETE", `${project.home}/serviceaccounts/account`);
  await live.cluster.request("DELETE", `${project.home}/secrets/${await secretOf("secret")}`);
  await live.vault.api.request("PUT", project.dataUrl("edited"), {
    body: { data: { token: "x" } },
  });
  await live.vault.api.request("DELETE", project.dataUrl("deleted"));
  await live.vault.purge(project.path("purged"));
  await waitFor("the token controller", async () => !(await secretOf("account")));

  expect(await applyAndSettle(project.terraform)).not.toContain("eyJ");
  const after = await Promise.all(names.map(project.workingToken));
  expect(after.slice(2)).toEqual(before.slice(2));
  await Promise.all(before.slice(0, 2).map((token) => expectRefused(live.cluster, token)));
});

test.concurrent("a renewal with kubectl ends with a working token in Vault", async () => {
  const project = accessProject(live, "renewal");
  await project.deploy(alice(1));
  const old = await project.token("alice");
  const file = join(project.workspace.dir, "admin");
  writeFileSync(file, (await live.vault.read(project.path("admin"))).kubeconfig);
  const kubectl = async (line, input) => {
    const args = ["--kubeconfig", file, "-n", "renewal-access", ...line.split(" ")];
    return (await project.workspace.exec("kubectl", args, { input })).stdout;
  };

  const [, name] = /secret\/(alice\S+)/.exec(await kubectl("get secrets -o name"));
  await kubectl(`delete --ignore-not-found secret/${name} serviceaccount/alice`);
  await kubectl("create serviceaccount alice");
  const metadata = { name, annotations: { "kubernetes.io/service-account.name": "alice" } };
  const type = "kubernetes.io/service-account-token";
  await kubectl(
    "create -f -",
    JSON.stringify({ apiVersion: "v1", kind: "Secret", type, metadata }),
  );

  await applyAndSettle(project.terraform);
  await project.workingToken("alice");
  await expectRefused(live.cluster, old);
});
