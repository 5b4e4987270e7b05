import { readFileSync } from "node:fs";
import { controllerPolicy } from "../../../lib/load-balancer/policy";

const scope = { clusterName: "prod", vpcArn: "the-vpc" };

/** One line for each action on each resource, with its sorted conditions. */
function grants(statements, adjust = (conditions) => conditions) {
  const lines = statements.flatMap(({ Effect, Action, Resource, Condition = {} }) => {
    const conditions = Object.entries(Condition).flatMap(([operator, tests]) =>
      Object.entries(tests).map(([key, value]) => `${operator} ${key} ${[value].flat().sort()}`),
    );
    return Action.flatMap((action) =>
      [Resource]
        .flat()
        .map((on) => `${Effect} ${action} ${on} ${adjust(conditions, action).sort()}`),
    );
  });
  return [...new Set(lines)].sort();
}

/** The two differences that we mean. */
function narrowed(conditions, action) {
  if (conditions.length === 0 && action.endsWith("SecurityGroupIngress")) {
    return ["ArnLike ec2:Vpc the-vpc"];
  }
  return conditions.map((c) => c.replace(/^Null (\S+\/cluster) false$/, "StringEquals $1 prod"));
}

const { LB_POLICY_PREFIX } = process.env;

(LB_POLICY_PREFIX ? test : test.skip).each([
  ["aws", ""],
  ["aws-cn", "_cn"],
  ["aws-us-gov", "_us-gov"],
])(
  "in %s it is the policy at LB_POLICY_PREFIX, bound to this cluster and VPC",
  (partition, end) => {
    const { Statement } = JSON.parse(readFileSync(`${LB_POLICY_PREFIX}${end}.json`, "utf8"));
    const ours = grants(controllerPolicy({ ...scope, partition }));
    expect(ours).toEqual(grants(Statement, narrowed));
    expect(ours).not.toEqual(grants(Statement));
  },
);

test("it fits an inline policy with the longest names", () => {
  const longest = { partition: "aws-us-gov", clusterName: "c".repeat(100), vpcArn: "v".repeat(90) };
  expect(JSON.stringify(controllerPolicy(longest)).length).toBeLessThan(10_000);
});
