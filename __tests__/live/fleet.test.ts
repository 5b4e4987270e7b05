import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Backend } from "../../examples/backend/backend";
import { CDKTF, CHECKOUT, Workspace } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";
import { standIn } from "../support/ovh";

const live = useSandbox(clusterAndVault);

// Not concurrent: the package loads its files late, and Jest refuses that once any test has ended.
test("a back end onboards, renews and offboards two requesters at once", async () => {
  const dir = live.sandbox.folder("backend");
  const backend = new Backend(dir, live.sandbox.env);
  const both = (work) => Promise.all(["req-1", "req-2"].map(work));
  const pathOf = (requester) => `secret/kubernetes/self-service/${requester}/owner`;
  const tokens = () => both(async (requester) => (await live.vault.read(pathOf(requester)))?.token);
  const signIns = (all) => Promise.all(all.map((token) => live.cluster.signIn(token)));

  const cluster = { kubeconfig: { path: live.cluster.kubeconfig } };
  expect(await both((requester) => backend.onboard(requester, cluster))).toEqual(
    await both((requester) => ({ owner: pathOf(requester) })),
  );
  const first = await tokens();
  expect(await signIns(first)).toEqual([200, 200]);

  const renewed = [{ applied: true, rotated: [{ name: "owner", from: 1, to: 2 }] }];
  expect(await both((requester) => backend.renew(requester))).toMatchObject([renewed, renewed]);
  expect(await signIns([...first, ...(await tokens())])).toEqual([401, 401, 200, 200]);
  expect(readdirSync(join(dir, ".keyturn", "state"))).toEqual(["req-1", "req-2"]);

  const gone = [{ stack: "main-access", destroyed: true }];
  expect(await both((requester) => backend.offboard(requester))).toMatchObject([gone, gone]);
  expect(await tokens()).toEqual([undefined, undefined]);
  expect(JSON.parse(readFileSync(join(dir, "req-1.json"), "utf8"))).toEqual({
    name: "req-1",
    clusters: {},
  });
});

test.concurrent("cdktf deploy '*' goes in order, and remove in reverse", async () => {
  const { server, caData, kubeconfig } = live.cluster;
  const workspace = new Workspace(live.sandbox);
  // With the address given, the access stack needs nothing from OVH but the cluster's stack before it.
  const access = {
    cloudAccount: "retail",
    requesterId: "fleet",
    server,
    caData,
    users: { alice: editor() },
  };
  const ovh = { serviceName: "project", region: "GRA11", nodePools: { main: { flavor: "b3-8" } } };
  const config = {
    name: "fleet",
    clusters: { shop: { access, ovh, kubeconfig: { path: kubeconfig } } },
  };
  standIn(await workspace.synth("shop-cluster", config));

  const flags = ["--skip-synth", "--auto-approve", "--skip-provider-lock"];
  const { all } = await workspace.exec(CDKTF, ["deploy", "*", ...flags]);
  expect(all.indexOf("kube_id = ")).toBeGreaterThan(0);
  expect(all.indexOf("Apply complete")).toBeLessThan(all.indexOf("kubernetes_namespace_v1"));
  expect(await faults(workspace)).toEqual({});

  expect(await json(workspace, "remove shop-cluster --yes")).toMatchObject({ exitCode: 2 });
  const { destroyed } = await json(workspace, "remove shop --yes");
  expect(destroyed).toEqual(["shop-access", "shop-cluster"]);
});

test.concurrent(
  "the Vault policy in the docs is enough, and each part of it is needed",
  async () => {
    const [, documented] = /```hcl\n([^`]+)```/.exec(
      readFileSync(join(CHECKOUT, "docs", "security.md"), "utf8"),
    );
    const life = async (name, change) => {
      const policy = change(documented).replaceAll(
        "ovh/retail/req-1042",
        `kubernetes/retail/${name}`,
      );
      const project = accessProject(live, name, {
        env: { VAULT_TOKEN: await live.vault.tokenWith(policy) },
      });
      const users = (version) => ({
        alice: editor({ version }),
        audit: editor({ version, expiresAfter: "1d" }),
      });
      await (await project.synth({ users: users(1) })).apply();
      await (await project.synth({ users: users(2) })).apply();
      await project.workspace.keyturn(["verify"]);
      await project.terraform.destroy();
      return live.vault.read(project.path("audit"));
    };
    expect(await life("least", (policy) => policy)).toBeUndefined();

    const blocks = documented.match(/path "[^}]+\}/g);
    expect(blocks).toHaveLength(3);
    for (const [index, block] of blocks.entries()) {
      await expect(life(`less-${index}`, (policy) => policy.replace(block, ""))).rejects.toThrow(
        "403",
      );
    }
  },
);
