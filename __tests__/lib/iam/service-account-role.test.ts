import { Testing } from "cdktf";
import { ServiceAccountRole } from "../../../lib";
import { blocks, synthJson } from "../../support/synth";

const base = { clusterName: "prod", namespace: "dns", serviceAccountName: "external-dns" };
const build = (props) => (stack) => {
  const role = new ServiceAccountRole(stack, "role", { ...base, ...props });
  const Resource = "arn:aws:s3:::home/${aws:username}";
  role.addPolicy("own", [{ Effect: "Allow", Action: ["s3:GetObject"], Resource }]);
};

test.each([
  ["IRSA", {}],
  ["Pod Identity", { identity: "pod-identity", region: "cn-north-1" }],
])("snapshot: %s", (_, props) => {
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("path, boundary, tags and managed policies are passed on", () => {
  const arn = "arn:aws-us-gov:iam::123456789012:policy/a";
  const props = {
    rolePath: "/k8s/",
    permissionsBoundary: arn,
    tags: { a: "b" },
    policyArns: { arn },
  };
  const json = synthJson(build({ ...props, createOidcProvider: true }));
  expect(blocks(json, "aws_iam_role")).toMatchObject([
    { path: "/k8s/", permissions_boundary: arn, tags: { a: "b" } },
  ]);
  expect(blocks(json, "aws_iam_role_policy_attachment")).toMatchObject([{ policy_arn: arn }]);
  expect(blocks(json, "aws_iam_openid_connect_provider")).toMatchObject([
    { client_id_list: ["sts.amazonaws.com"] },
  ]);
  expect(JSON.stringify(json)).not.toContain("arn:aws:iam");
});

test.each([
  [{ rolePath: "k8s" }, "is not an IAM path"],
  [{ identity: "pod-identity", createOidcProvider: true }, "has no use with pod-identity"],
  [{ clusterName: "arn:aws:eks:eu-west-1:1:cluster/prod" }, "give the name, not the ARN"],
])("refuses %j", (props, message) => {
  expect(() => synthJson(build(props))).toThrow(message);
});
