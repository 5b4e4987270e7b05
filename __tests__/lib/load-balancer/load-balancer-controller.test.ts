import { Testing } from "cdktf";
import { LoadBalancerController } from "../../../lib";
import { blocks, mistakes, synthJson, tempFolder } from "../../support/synth";

const build = (props) => (stack) =>
  new LoadBalancerController(stack, "controller", { clusterName: "prod", ...props });
const synth = (props) => synthJson(build(props));
const release = (json) => blocks(json, "helm_release").find(({ name }) => !name.endsWith("-crds"));

test("snapshot", () => {
  expect(Testing.synthScope(build({}))).toMatchSnapshot();
});

test("the key goes in masked, and the release waits for IAM and the CRDs", () => {
  const json = synth({ identity: "pod-identity" });
  const { values, set_sensitive, depends_on, ...rest } = release(json);
  expect(rest).toMatchObject({ version: "3.5.0", namespace: "kube-system", wait: true });
  expect(set_sensitive).toMatchObject([{ name: "webhookTLS.key", type: "string" }]);
  expect(values.join()).not.toContain(set_sensitive[0].value.slice(2, -1));
  expect(depends_on.map((address) => address.split(".")[0]).sort()).toEqual([
    "aws_eks_pod_identity_association",
    "aws_iam_role",
    "aws_iam_role_policy",
    "helm_release",
  ]);
});

test.each([
  [{}, "aws-load-balancer-webhook-service.kube-system.svc.cluster.local"],
  [
    { nameOverride: "", fullnameOverride: "x" },
    "aws-load-balancer-webhook-service.kube-system.svc",
  ],
  [{ nameOverride: `${"a".repeat(41)}-b` }, `${"a".repeat(41)}-webhook-service.kube-system.svc`],
  [{ cluster: { dnsDomain: "k8s" } }, "aws-load-balancer-webhook-service.kube-system.svc.k8s"],
])("with the values %j the certificate covers %s", (values, name) => {
  expect(blocks(synth({ values }), "tls_cert_request")[0].dns_names).toContain(name);
});

test("the trust follows the account's name", () => {
  const json = synth({ namespace: "edge", values: { serviceAccount: { name: "lb" } } });
  expect(blocks(json, "aws_iam_role")[0].assume_role_policy).toContain("serviceaccount:edge:lb");
});

test("a user's minAvailable takes the place of maxUnavailable", () => {
  const { values } = release(synth({ values: { podDisruptionBudget: { minAvailable: 1 } } }));
  expect(values.join()).not.toContain("maxUnavailable");
});

test("a shared VPC may belong to any account", () => {
  const [{ policy }] = blocks(synth({ vpcId: "vpc-1", sharedVpc: true }), "aws_iam_role_policy");
  expect(policy).toContain(":*:vpc/vpc-1");
});

test.each([
  [{ repository: "https://mirror.example.com" }, "https://mirror.example.com"],
  [{ chart: "oci://mirror.example.com/lb" }, undefined],
])("a mirror: %j", (props, repository) => {
  expect(release(synth(props)).repository).toBe(repository);
});

test("a local chart is copied, and has its own version", () => {
  const chart = tempFolder({ "Chart.yaml": "name: aws-load-balancer-controller\nversion: 1.10.0" });
  expect(release(synth({ chart }))).toMatchObject({
    chart: expect.stringMatching(/^assets\//),
    version: "1.10.0",
  });
});

const role = { "eks.amazonaws.com/role-arn": "x" };

test.each([
  [
    { values: { enableCertManager: true } },
    "values.enableCertManager: would make the chart ignore",
  ],
  [{ values: { webhookTLS: { key: "x" } } }, "values.webhookTLS: cannot be set"],
  [{ values: { clusterName: "x" } }, "values.clusterName: cannot be set"],
  [{ values: { vpcId: "vpc-1" } }, "set vpcId beside values"],
  [{ values: { serviceAccount: { create: false } } }, "leaves no account to carry the role"],
  [{ values: { serviceAccount: { annotations: role } } }, "would replace the role"],
  [{ chartVersion: "1.2.7" }, "use 1.3.0 or later"],
  [{ chartVersion: "3.2.1" }, "use 3.2.2 or later"],
  [{ chartVersion: "2.13.0" }, "is a version of the controller"],
  [{ chartVersion: "^3.5" }, "is not an exact version"],
  [{ chartVersion: "1.6.2", identity: "pod-identity" }, "use 1.7.0 or later"],
  [{ chart: "./nowhere" }, "holds no Chart.yaml"],
])("refuses %j", (props, message) => {
  expect(() => synth(props)).toThrow(message);
});

test("in the file it needs an EKS cluster", () => {
  const lab = { kubeconfig: { path: "lab.kubeconfig" }, loadBalancerController: {} };
  expect(mistakes({ name: "a", clusters: { lab } })).toEqual([
    expect.stringMatching(/^6: .* needs an EKS cluster/),
  ]);
});
