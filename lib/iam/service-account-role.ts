import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsIamOpenidConnectProvider } from "@cdktf/provider-aws/lib/data-aws-iam-openid-connect-provider";
import { EksPodIdentityAssociation } from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import type { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import type { z } from "zod";
import { expr, literal, literals, toJson } from "../core/expression";
import { letGo, TopLevelBlock } from "../core/top-level-block";
import { parseProps } from "../core/validation";
import { subjectOf } from "../kubernetes/token-claims";
import type { PolicyStatement, ServiceAccountRoleProps } from "./props";
import { serviceAccountRoleSchema } from "./schema";

export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";
/** The same in every partition. */
const AUDIENCE = "sts.amazonaws.com";
/** With a hyphen and ten digits of hash, IAM's 64. */
const STEM_LENGTH = 53;

function policyDocument(statements: object[]): string {
  return toJson({ Version: "2012-10-17", Statement: statements });
}

/** An IAM role that one ServiceAccount of one EKS cluster can assume. */
export class ServiceAccountRole extends Construct {
  /** The role's ARN. */
  readonly arn: string;

  /** What the ServiceAccount must be annotated with. Empty for Pod Identity. */
  readonly annotations: Record<string, string>;

  /** What pods must depend on, so that their rights exist before them and outlive them. */
  readonly dependables: TerraformResource[] = [];

  /** The lookup of the cluster. */
  readonly cluster: DataAwsEksCluster;

  private readonly role: IamRole;
  private readonly settings: z.output<typeof serviceAccountRoleSchema>;
  private readonly provider?: TerraformProvider;

  constructor(scope: Construct, id: string, props: ServiceAccountRoleProps) {
    super(scope, id);
    const { provider, ...rest } = props;
    this.provider = provider;
    this.settings = parseProps(this, serviceAccountRoleSchema, rest);
    const { clusterName, region, namespace, serviceAccountName, identity } = this.settings;
    const tags = literals(this.settings.tags);

    this.cluster = new DataAwsEksCluster(this, "Cluster", { provider, region, name: clusterName });
    const trust = identity === "irsa" ? this.irsaTrust() : this.podIdentityTrust();
    this.role = new IamRole(this, "Role", {
      provider,
      name: this.roleName(),
      path: literal(this.settings.rolePath),
      permissionsBoundary: literals(this.settings.permissionsBoundary),
      assumeRolePolicy: policyDocument([{ Effect: "Allow", ...trust }]),
      tags,
      lifecycle: { createBeforeDestroy: true },
    });
    this.arn = this.role.arn;
    this.annotations = identity === "irsa" ? { [ROLE_ANNOTATION]: this.arn } : {};
    this.dependables.push(this.role);

    for (const [name, policyArn] of Object.entries(this.settings.policyArns)) {
      const config = { provider, role: this.role.name, policyArn: literal(policyArn) };
      this.dependables.push(new IamRolePolicyAttachment(this, `Attachment-${name}`, config));
    }
    if (identity === "pod-identity") {
      const account = { clusterName, namespace, serviceAccount: serviceAccountName };
      const config = { provider, region, ...account, roleArn: this.arn, tags };
      this.dependables.push(new EksPodIdentityAssociation(this, "Association", config));
    }
  }

  /** Adds an inline policy. */
  addPolicy(name: string, statements: PolicyStatement[]): void {
    const policy = new IamRolePolicy(this, `Policy-${name}`, {
      provider: this.provider,
      role: this.role.name,
      name: literal(name),
      policy: policyDocument(statements),
      lifecycle: { createBeforeDestroy: true },
    });
    this.dependables.push(policy);
  }

  /** IAM is global, so the hash takes in the cluster's region, and all else that replaces the role. */
  private roleName(): string {
    const { clusterName, roleNamePrefix, namespace, serviceAccountName, rolePath } = this.settings;
    const stem = `${roleNamePrefix ?? clusterName}-${serviceAccountName}`;
    const subject = `${this.cluster.arn} ${namespace} ${serviceAccountName} ${rolePath}`;
    return `${expr`substr(${stem}, 0, ${STEM_LENGTH})`}-${expr`substr(sha256(${subject}), 0, 10)`}`;
  }

  private irsaTrust(): object {
    const { namespace, serviceAccountName } = this.settings;
    const url = expr`${this.cluster}.identity[0].oidc[0].issuer`;
    const issuer = expr`trimprefix(${url}, "https://")`;
    return {
      Action: "sts:AssumeRoleWithWebIdentity",
      Principal: { Federated: this.oidcProviderArn(url.toString()) },
      Condition: {
        StringEquals: {
          [`${issuer}:sub`]: subjectOf(namespace, serviceAccountName),
          [`${issuer}:aud`]: AUDIENCE,
        },
      },
    };
  }

  private podIdentityTrust(): object {
    return {
      Action: ["sts:AssumeRole", "sts:TagSession"],
      Principal: { Service: "pods.eks.amazonaws.com" },
      Condition: {
        StringEquals: {
          "aws:RequestTag/eks-cluster-arn": this.cluster.arn,
          "aws:RequestTag/kubernetes-namespace": this.settings.namespace,
          "aws:RequestTag/kubernetes-service-account": this.settings.serviceAccountName,
        },
      },
    };
  }

  private oidcProviderArn(url: string): string {
    const { provider } = this;
    if (this.settings.createOidcProvider) {
      const config = {
        provider,
        url,
        clientIdList: [AUDIENCE],
        tags: literals(this.settings.tags),
      };
      return new IamOpenidConnectProvider(this, "Oidc", config).arn;
    }
    // Going from creating it to looking it up must not delete it.
    const lookup = new DataAwsIamOpenidConnectProvider(this, "Oidc", { provider, url });
    const created = `${lookup.terraformResourceType}.${lookup.friendlyUniqueId}`;
    new TopLevelBlock(this, "Handover", () => ({ removed: [letGo(created)] }));
    return lookup.arn;
  }
}
