import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformFolder } from "../../sandbox/terraform-folder";
import { CHECKOUT } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { accessProject, applyAndSettle, editor, expectRefused, useSandbox } from "../support/live";
import { CHART, controllerProject, createService, eksWithPods } from "../support/load-balancer";
import { requestLoop } from "../support/request-loop";

const live = useSandbox(async (sandbox) => ({
  ...(await eksWithPods(sandbox)),
  vault: await sandbox.startVault(),
}));

test.concurrent(
  "accounts from hand-written HCL keep their tokens until a version is raised",
  async () => {
    const { kubeconfig, server, caData } = live.cluster;
    const old = new TerraformFolder(live.sandbox, live.sandbox.folder("hcl"));
    copyFileSync(join(CHECKOUT, "bench", "stock", "access.tf"), join(old.dir, "main.tf"));
    const variables = { kubeconfig, server, ca_data: caData, versions: { alice: 7, renewer: 1 } };
    writeFileSync(join(old.dir, "terraform.tfvars.json"), JSON.stringify(variables));
    await old.raw(["init"]);
    await old.raw(["apply", "-auto-approve"]);
    const tokens = await Promise.all(
      ["alice", "renewer"].map(
        async (n) =>
          (await live.vault.api.request("GET", `/v1/secret/data/plain/${n}`)).body.data.data.token,
      ),
    );

    const project = accessProject(live, "plain");
    const access = (version) => ({
      admin: { username: "renewer", adoptSecret: "renewer" },
      users: { alice: editor({ adoptSecret: "alice", version }) },
    });
    const mixedUp = await project.synth({ users: { alice: editor({ adoptSecret: "renewer" }) } });
    await expect(mixedUp.apply()).rejects.toThrow("renewer holds the token of renewer");
    expect(await project.deploy(access(1))).toMatch(
      /5 imported, \d+ added, \d+ changed, 0 destroyed/,
    );
    const shared = ["namespace_v1.home", "service_account_v1.user", "secret_v1.token"];
    await old.raw(["state", "rm", ...shared.map((address) => `kubernetes_${address}`)]);
    await old.raw(["destroy", "-auto-approve", "-refresh=false"]);
    expect(await Promise.all(["alice", "admin"].map(project.workingToken))).toEqual(tokens);
    expect([await faults(project.workspace), await project.terraform.changes()]).toEqual([{}, []]);

    const clone = accessProject(live, "plain");
    clone.workspace.write(clone.config(access(1)));
    expect((await json(clone.workspace, "remove lab --yes --undeployed")).error).toContain(
      "serviceaccount plain-access/alice",
    );

    await project.deploy(access(2));
    await expectRefused(live.cluster, tokens[0]);
    await project.workingToken("alice");
    expect(await project.token("admin")).toBe(tokens[1]);
  },
);

test.concurrent(
  "a controller that Helm installed is taken over with no failed request",
  async () => {
    const { sandbox, cluster, servers } = live;
    const dir = sandbox.folder("helm");
    const run = (program, line) =>
      sandbox.exec(program, line.split(" "), { cwd: dir, env: { KUBECONFIG: cluster.kubeconfig } });
    const name = "subjectAltName=DNS:aws-load-balancer-webhook-service.kube-system.svc";
    await run(
      "openssl",
      `req -x509 -newkey rsa:2048 -nodes -subj /CN=old -addext ${name} -keyout key -out cert`,
    );
    // An older chart, whose CRDs must come up to date.
    cpSync(CHART, join(dir, "chart"), { recursive: true });
    for (const file of readdirSync(join(dir, "chart", "crds")).map((each) =>
      join(dir, "chart", "crds", each),
    )) {
      writeFileSync(
        file,
        readFileSync(file, "utf8").replaceAll("the TargetGroupBinding API", "an old API"),
      );
    }
    const pair = "--set-file webhookTLS.caCert=cert,webhookTLS.cert=cert,webhookTLS.key=key";
    const values = "--set clusterName=prod,serviceAccount.name=aws-load-balancer-controller";
    await run(
      "helm",
      `install aws-load-balancer-controller ./chart -n kube-system --wait ${pair} ${values}`,
    );

    const project = controllerProject(live);
    const loop = requestLoop(() => createService(cluster));
    try {
      await loop.failuresSoFar();
      servers.hold(servers.mounted);
      const adoptCaData = readFileSync(join(dir, "cert"), "base64");
      await applyAndSettle(await project.synth({ createOidcProvider: true, adoptCaData }));
      expect(await loop.failuresSoFar()).toEqual([]);
      servers.reload();
      project.workspace.write(project.workspace.read().replace(/ +adoptCaData:[^]*/, ""));
      expect(
        await json(project.workspace, "rotate prod-load-balancer --apply --yes"),
      ).toMatchObject({ exitCode: 0 });
      expect(await loop.failuresSoFar()).toEqual([]);
    } finally {
      await loop.stop();
    }
    const crd =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/targetgroupbindings.elbv2.k8s.aws";
    expect(JSON.stringify((await cluster.get(crd)).spec)).toContain("the TargetGroupBinding API");
    expect(await faults(project.workspace)).toEqual({});
    await cluster.request("DELETE", "/api/v1/namespaces/kube-system/secrets/aws-load-balancer-tls");
    expect((await faults(project.workspace)).controller).toContain("is missing");
  },
);
