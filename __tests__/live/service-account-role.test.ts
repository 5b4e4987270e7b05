import { IAM } from "@aws-sdk/client-iam";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import fc from "fast-check";
import { ServiceAccountRole } from "../../lib";
import { startEks } from "../../sandbox/servers/eks";
import { motoClient } from "../support/aws";
import { applyAndSettle, ownApp, useSandbox } from "../support/live";

const live = useSandbox(async (sandbox) => {
  await startEks(sandbox, { server: "https://127.0.0.1:9", caData: "" });
  return { iam: new IAM(motoClient(await sandbox.startMoto())) };
});

test("clusters that differ only in region, or late in a long name, get distinct roles", async () => {
  const endings = await fc.sample(fc.stringMatching(/^[a-z0-9]{1,30}$/), { seed: 3, numRuns: 4 });
  const clusters = endings.flatMap((ending, index) =>
    ["eu-west-1", "us-east-1"].map((region) => ({
      clusterName: `${"c".repeat(60)}${index}${ending}`,
      region,
    })),
  );
  const Resource = "arn:aws:s3:::home/${aws:username}";
  const terraform = ownApp(live.sandbox)((stack) => {
    const provider = new AwsProvider(stack, "aws", { alias: "mine", region: "eu-west-3" });
    clusters.forEach((cluster, index) => {
      const account = { namespace: "dns", serviceAccountName: "external-dns" };
      const props = {
        ...cluster,
        ...account,
        provider,
        identity: "pod-identity",
        rolePath: "/k8s/",
      };
      const role = new ServiceAccountRole(stack, `role${index}`, props);
      role.addPolicy("own", [{ Effect: "Allow", Action: ["s3:GetObject"], Resource }]);
    });
  });
  await applyAndSettle(terraform);

  const { Roles } = await live.iam.listRoles({ PathPrefix: "/k8s/" });
  expect(Roles.map(({ RoleName }) => RoleName.length)).toEqual(clusters.map(() => 64));
  const policy = await live.iam.getRolePolicy({ RoleName: Roles[0].RoleName, PolicyName: "own" });
  expect(JSON.parse(decodeURIComponent(policy.PolicyDocument)).Statement[0].Resource).toBe(
    Resource,
  );
});
