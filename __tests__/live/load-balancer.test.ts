import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EKS_VPC, issuerOf } from "../../sandbox/servers/eks";
import { faults, finish, json, statuses } from "../support/commands";
import { kubeconfigWithRules } from "../support/limited-user";
import { applyAndSettle, useSandbox } from "../support/live";
import { controllerProject, createService, eksWithPods } from "../support/load-balancer";
import { requestLoop } from "../support/request-loop";

// The tests follow one controller through its life, so they depend on their order.
const live = useSandbox(async (sandbox) => {
  const servers = await eksWithPods(sandbox);
  return { ...servers, project: controllerProject({ sandbox, ...servers }) };
});

const NAME = "aws-load-balancer-controller";
const WEBHOOKS =
  "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/aws-load-balancer-webhook";
const CRD =
  "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/targetgroupbindings.elbv2.k8s.aws";
const settings = { createOidcProvider: true };
const synth = (change) => live.project.synth(Object.assign(settings, change));
const bundle = async () => (await live.cluster.get(WEBHOOKS)).webhooks[0].clientConfig.caBundle;
const podNames = () => live.pods.in("kube-system").map(({ metadata }) => metadata.name);

/** Applies, and shows that no key was printed or recorded in the release's metadata. */
async function deploy(change, settle = true) {
  const terraform = await synth(change);
  const log = await (settle ? applyAndSettle(terraform) : terraform.apply());
  expect(log).not.toContain("PRIVATE KEY");
  return terraform;
}

/** A kubeconfig that can do all that the release needs, but not change a webhook's bundle. */
async function withoutRightToBundles() {
  const { groups } = await live.cluster.get("/apis");
  const apiGroups = [
    "",
    ...groups.map(({ name }) => name).filter((n) => !n.startsWith("admission")),
  ];
  const rules = [
    { apiGroups, resources: ["*"], verbs: ["*"] },
    { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] },
  ];
  return kubeconfigWithRules(live.cluster, "almost", rules);
}

test("one deploy makes the role and a controller that admits over verified TLS", async () => {
  const terraform = await deploy({ values: { podAnnotations: { note: 'a "${b}" \\ %{c}' } } });
  expect(await createService(live.cluster)).toBeUndefined();

  const { role_arn } = await terraform.outputs();
  const RoleName = role_arn.split("/").at(-1);
  const document = (text) => JSON.parse(decodeURIComponent(text));
  const { Role } = await live.iam.getRole({ RoleName });
  expect(document(Role.AssumeRolePolicyDocument).Statement[0].Condition.StringEquals).toEqual({
    [`${issuerOf("prod")}:sub`]: `system:serviceaccount:kube-system:${NAME}`,
    [`${issuerOf("prod")}:aud`]: "sts.amazonaws.com",
  });
  const { PolicyDocument } = await live.iam.getRolePolicy({ RoleName, PolicyName: "controller" });
  expect(document(PolicyDocument).Statement.map(({ Condition }) => Condition)).toContainEqual({
    ArnLike: { "ec2:Vpc": `arn:aws:ec2:eu-west-1:123456789012:vpc/${EKS_VPC}` },
  });

  const account = await live.cluster.get(`/api/v1/namespaces/kube-system/serviceaccounts/${NAME}`);
  expect(account.metadata.annotations["eks.amazonaws.com/role-arn"]).toBe(role_arn);
  const budget = `/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets/${NAME}`;
  expect((await live.cluster.get(budget)).spec.maxUnavailable).toBe(1);
  const [pod, ...others] = live.pods.in("kube-system");
  expect(others).toHaveLength(1);
  expect(pod.metadata.annotations.note).toBe(settings.values.podAnnotations.note);
  expect(pod.spec.containers[0].args).toEqual(
    expect.arrayContaining([
      "--cluster-name=prod",
      "--aws-region=eu-west-1",
      `--aws-vpc-id=${EKS_VPC}`,
    ]),
  );
  const { resources } = JSON.parse(await terraform.run(["state", "pull"]));
  const helm = resources.filter(({ type }) => type.startsWith("helm_"));
  const echoed = helm.map(({ instances: [{ attributes: a }] }) => [
    a.metadata,
    a.values,
    a.manifest,
  ]);
  expect(JSON.stringify(echoed)).not.toContain("PRIVATE KEY");
});

test("no request fails while the certificate and then the CA, twice, rotate", async () => {
  const { servers, project } = live;
  const loop = requestLoop(() => createService(live.cluster));
  const issuer = () => new X509Certificate(servers.mounted.cert).issuer;
  try {
    const [first, firstBundle, firstPods] = [servers.mounted, await bundle(), podNames()];
    await deploy({ certificateVersion: 2 }, false);
    expect(await loop.failuresSoFar()).toEqual([]);
    expect(servers.mounted.key).not.toEqual(first.key);
    expect([await bundle(), podNames()]).toEqual([
      firstBundle,
      expect.not.arrayContaining(firstPods),
    ]);

    // Late: the bundle moves on while every server still has the old certificate.
    servers.hold(servers.mounted);
    await deploy({ caVersion: 2 }, false);
    expect(await loop.failuresSoFar()).toEqual([]);
    const secondBundle = await bundle();
    expect([secondBundle === firstBundle, issuer()]).toEqual([false, "CN=keyturn webhook CA 2"]);
    servers.reload();
    expect(await loop.failuresSoFar()).toEqual([]);

    // Early: the apply stops after the servers have the new certificate, and before the bundle.
    const admin = readFileSync(project.kubeconfig);
    writeFileSync(project.kubeconfig, await withoutRightToBundles());
    await expect(deploy({ caVersion: 3 })).rejects.toThrow("forbidden");
    expect(await loop.failuresSoFar()).toEqual([]);
    servers.hold(servers.mounted);
    expect(await loop.failuresSoFar()).toEqual([]);
    expect([await bundle(), issuer()]).toEqual([secondBundle, "CN=keyturn webhook CA 3"]);
    servers.reload();
    writeFileSync(project.kubeconfig, admin);
    expect(await statuses(project.workspace)).toEqual(["controller ok", "controller pending"]);
    expect((await faults(project.workspace)).controller).toContain("caVersion 2 in the cluster");
    await deploy({});
    expect(await faults(project.workspace)).toEqual({});
    expect(await loop.failuresSoFar()).toEqual([]);
    expect(await bundle()).not.toBe(secondBundle);

    // The loop can fail: the first bundle does not know the third CA.
    const { webhooks } = await live.cluster.get(WEBHOOKS);
    const wrong = webhooks.map((w) => ({
      ...w,
      clientConfig: { ...w.clientConfig, caBundle: firstBundle },
    }));
    await live.cluster.request("PATCH", WEBHOOKS, { webhooks: wrong });
    expect((await loop.failuresSoFar()).at(-1)).toContain("unknown authority");
    await live.cluster.request("PATCH", WEBHOOKS, { webhooks });
  } finally {
    await loop.stop();
  }
});

test("after a step of three, a server with the old certificate is refused", async () => {
  live.servers.hold(live.servers.mounted);
  await deploy({ caVersion: 6 }, false);
  expect(await createService(live.cluster)).toContain("unknown authority");
  live.servers.reload();
  expect(await createService(live.cluster)).toBeUndefined();
});

test("verify finds a deleted Deployment and a lost bundle, and its remedy mends both", async () => {
  const { cluster, project } = live;
  await cluster.request("DELETE", `/apis/apps/v1/namespaces/kube-system/deployments/${NAME}`);
  expect((await faults(project.workspace)).controller).toMatch(/missing a Deployment: run keyturn/);
  const { webhooks } = await cluster.get(WEBHOOKS);
  for (const { clientConfig } of webhooks) delete clientConfig.caBundle;
  await cluster.request("PATCH", WEBHOOKS, { webhooks });
  const { controller } = await faults(project.workspace);
  const [, remedy] = /has no caBundle.*: run (.*), or/.exec(controller);
  expect(await finish(project.workspace, remedy)).toMatchObject({ exitCode: 0 });
  expect([await faults(project.workspace), await createService(cluster)]).toEqual([{}, undefined]);
  settings.certificateVersion++;
});

test("new values and a new chart keep the certificate, and bring the CRDs up to date", async () => {
  const crds = join(live.project.chart, "crds");
  for (const file of readdirSync(crds).map((name) => join(crds, name))) {
    writeFileSync(
      file,
      readFileSync(file, "utf8").replaceAll("the TargetGroupBinding API", "newer"),
    );
  }
  const before = [live.servers.mounted, await bundle(), podNames()];
  await deploy({ createOidcProvider: false, values: { ...settings.values, replicaCount: 3 } });
  expect([live.servers.mounted, await bundle(), podNames()]).toEqual(
    before.with(2, expect.arrayContaining(before[2])),
  );
  expect(JSON.stringify(await live.cluster.get(CRD))).toContain("the Schema for newer");
  expect((await live.iam.listOpenIDConnectProviders()).OpenIDConnectProviderList).toHaveLength(1);
});

test("Pod Identity and another name for the Service are followed, and roll the pods", async () => {
  const before = podNames();
  const values = { nameOverride: "edge", serviceAccount: { name: "edge" } };
  await deploy({ identity: "pod-identity", values });
  expect(await createService(live.cluster)).toBeUndefined();
  expect(podNames()).toEqual(expect.not.arrayContaining(before));
  const { Roles } = await live.iam.listRoles();
  expect([...live.associations.values()]).toMatchObject(
    Roles.map(({ Arn }) => ({ roleArn: Arn, namespace: "kube-system", serviceAccount: "edge" })),
  );
});

test("destroy removes the pods before their role, and keeps users' objects", async () => {
  const objects = "/apis/elbv2.k8s.aws/v1beta1/namespaces/default/targetgroupbindings";
  await live.cluster.request("POST", objects, {
    apiVersion: "elbv2.k8s.aws/v1beta1",
    kind: "TargetGroupBinding",
    metadata: { name: "mine" },
    spec: { serviceRef: { name: "web", port: 80 } },
  });
  await live.cluster.request("POST", "/apis/networking.k8s.io/v1/namespaces/default/ingresses", {
    metadata: { name: "shop", finalizers: ["group.ingress.k8s.aws/public"] },
    spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  });
  expect(await json(live.project.workspace, "remove prod-load-balancer --yes")).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining("still serves Ingress default/shop"),
  });
  const log = await (await synth({})).destroy();
  const released = log.search(/controller_Release\w+: Destruction complete/);
  expect(released).toBeGreaterThan(0);
  expect(log.search(/aws_\S+: Destroying/)).toBeGreaterThan(released);
  expect((await live.cluster.get(objects)).items).toHaveLength(1);
  expect([(await live.iam.listRoles()).Roles, live.associations.size]).toEqual([[], 0]);
  expect(await createService(live.cluster)).toBe("the webhook was not called");
});
