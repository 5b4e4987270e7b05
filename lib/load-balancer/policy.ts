import type { PolicyStatement } from "../iam/props";

export interface PolicyScope {
  readonly partition: string;
  readonly clusterName: string;
  /** The VPC's ARN, with `*` for an owner that is not known. */
  readonly vpcArn: string;
}

type Condition = NonNullable<PolicyStatement["Condition"]>;

const CLUSTER_TAG = "elbv2.k8s.aws/cluster";

const actionsOf =
  (service: string) =>
  (...names: string[]): string[] =>
    names.flatMap((line) => line.split(" ")).map((name) => `${service}:${name}`);
const ec2 = actionsOf("ec2");
const elb = actionsOf("elasticloadbalancing");

function allow(
  Sid: string,
  Action: string[],
  Condition?: Condition,
  Resource: string | string[] = "*",
): PolicyStatement {
  return { Sid, Effect: "Allow", Action, Resource, Condition };
}

function reading(): PolicyStatement[] {
  const network = ec2(
    "DescribeAccountAttributes DescribeAvailabilityZones DescribeTags",
    "DescribeVpcs DescribeVpcPeeringConnections DescribeSubnets DescribeRouteTables",
    "DescribeInternetGateways DescribeInstances DescribeNetworkInterfaces",
    "DescribeSecurityGroups GetSecurityGroupsForVpc",
    "DescribeAddresses DescribeIpamPools DescribeCoipPools GetCoipPoolUsage",
  );
  const balancers = elb(
    "DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeCapacityReservation DescribeTags",
    "DescribeListeners DescribeListenerAttributes DescribeListenerCertificates DescribeRules",
    "DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth",
    "DescribeSSLPolicies DescribeTrustStores",
  );
  return [
    allow("ReadNetwork", network),
    allow("ReadBalancers", balancers),
    allow("ReadCertificatesAndSignIn", [
      ...actionsOf("acm")("ListCertificates DescribeCertificate"),
      ...actionsOf("iam")("ListServerCertificates GetServerCertificate"),
      "cognito-idp:DescribeUserPoolClient",
    ]),
  ];
}

function protection(): PolicyStatement {
  const firewall = "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL";
  return allow("AttachFirewallAndShield", [
    ...actionsOf("wafv2")(firewall),
    ...actionsOf("waf-regional")(firewall),
    ...elb("SetWebAcl"),
    ...actionsOf("shield")(
      "GetSubscriptionState DescribeProtection CreateProtection DeleteProtection",
    ),
  ]);
}

/**
 * What controller v2.13.0 to v3.5.0 needs. The published policy accepts the tag of any cluster and
 * opens any security group; this one asks for this cluster's tag, and stays in its VPC.
 */
export function controllerPolicy({
  partition,
  clusterName,
  vpcArn,
}: PolicyScope): PolicyStatement[] {
  const tagging = { [`aws:RequestTag/${CLUSTER_TAG}`]: clusterName };
  const ours = { StringEquals: { [`aws:ResourceTag/${CLUSTER_TAG}`]: clusterName } };
  const oursAndStaysOurs = { ...ours, Null: { [`aws:RequestTag/${CLUSTER_TAG}`]: "true" } };
  const whileCreating = (service: string, actions: string[]): Condition => ({
    StringEquals: { ...tagging, [`${service}:CreateAction`]: actions },
  });

  const elbArn = (resource: string): string =>
    `arn:${partition}:elasticloadbalancing:*:*:${resource}`;
  const ofBothKinds = (type: string, rest: string): string[] =>
    ["app", "net"].map((kind) => elbArn(`${type}/${kind}/${rest}`));
  const groups = `arn:${partition}:ec2:*:*:security-group/*`;
  const targetGroups = elbArn("targetgroup/*/*");
  const balancers = [...ofBothKinds("loadbalancer", "*/*"), targetGroups];
  const listeners = ["listener", "listener-rule"].flatMap((type) => ofBothKinds(type, "*/*/*"));

  const ingress = ec2("AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress");
  const creations = ["CreateLoadBalancer", "CreateTargetGroup"];
  const changes = elb(
    "ModifyLoadBalancerAttributes ModifyCapacityReservation ModifyIpPools DeleteLoadBalancer",
    "SetIpAddressType SetSecurityGroups SetSubnets ModifyListenerAttributes",
    "ModifyTargetGroup ModifyTargetGroupAttributes DeleteTargetGroup",
  );
  const routing = elb(
    "CreateListener ModifyListener DeleteListener AddListenerCertificates RemoveListenerCertificates",
    "CreateRule ModifyRule DeleteRule SetRulePriorities",
  );
  return [
    ...reading(),
    protection(),
    allow("LinkService", ["iam:CreateServiceLinkedRole"], {
      StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" },
    }),

    // The nodes' groups need not carry a tag, so only the VPC can bound this.
    allow("OpenGroupsInVpc", ingress, { ArnLike: { "ec2:Vpc": vpcArn } }),
    // With a condition on tags, AWS would refuse the call for its VPC.
    allow("CreateGroups", ec2("CreateSecurityGroup")),
    allow("TagNewGroups", ec2("CreateTags"), whileCreating("ec2", ["CreateSecurityGroup"]), groups),
    allow("RetagOwnGroups", ec2("CreateTags DeleteTags"), oursAndStaysOurs, groups),
    allow("ChangeOwnGroups", [...ingress, ...ec2("DeleteSecurityGroup")], ours),

    allow("CreateBalancers", elb(...creations), { StringEquals: tagging }),
    allow(
      "TagNewBalancers",
      elb("AddTags"),
      whileCreating("elasticloadbalancing", creations),
      balancers,
    ),
    allow("RetagOwnBalancers", elb("AddTags RemoveTags"), oursAndStaysOurs, balancers),
    allow("ChangeOwnBalancers", changes, ours),

    allow("Route", routing),
    allow("TagListeners", elb("AddTags RemoveTags"), undefined, listeners),
    // A TargetGroupBinding may name a group that someone else made.
    allow("RegisterTargets", elb("RegisterTargets DeregisterTargets"), undefined, targetGroups),
  ];
}
