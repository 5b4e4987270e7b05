import { AcmCertificate } from "@cdktf/provider-aws/lib/acm-certificate";
import { AcmCertificateValidation } from "@cdktf/provider-aws/lib/acm-certificate-validation";
import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Route53Record } from "@cdktf/provider-aws/lib/route53-record";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Release } from "@cdktf/provider-helm/lib/release";
import { DeploymentV1 } from "@cdktf/provider-kubernetes/lib/deployment-v1";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { ServiceV1 } from "@cdktf/provider-kubernetes/lib/service-v1";
import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import { TlsProvider } from "@cdktf/provider-tls/lib/provider";
import { SelfSignedCert } from "@cdktf/provider-tls/lib/self-signed-cert";
import { DataResource, TerraformStack } from "cdktf";
import type { App } from "cdktf";

function withCertificate(app: App, name: string): [TerraformStack, string] {
  const stack = new TerraformStack(app, name);
  new TlsProvider(stack, "tls");
  new DataResource(stack, "anchor", { triggersReplace: { version: 1 } });
  const { privateKeyPem } = new PrivateKey(stack, "key", { algorithm: "ECDSA" });
  const config = { privateKeyPem, allowedUses: ["server_auth"], validityPeriodHours: 8760 };
  return [stack, new SelfSignedCert(stack, "certificate", config).certPem];
}

/** The main resources of the example's other stacks. It leaves out the rest, which favours the baseline. */
export function addPlatform(app: App): void {
  const [balancer, cert] = withCertificate(app, "load-balancer");
  new AwsProvider(balancer, "aws");
  const { endpoint } = new DataAwsEksCluster(balancer, "cluster", { name: "prod" });
  new HelmProvider(balancer, "helm", { kubernetes: { host: endpoint } });
  const { arn } = new IamRole(balancer, "role", { assumeRolePolicy: "{}" });
  new Release(balancer, "release", {
    name: "controller",
    chart: "controller",
    values: [arn, cert],
  });

  const [webhooks] = withCertificate(app, "webhooks");
  new KubernetesProvider(webhooks, "kubernetes");
  const metadata = { name: "guard" };
  const template = { metadata, spec: { container: [{ name: "guard", image: "guard" }] } };
  new DeploymentV1(webhooks, "deployment", { metadata, spec: { template } });
  new ServiceV1(webhooks, "service", { metadata, spec: { port: [{ port: 443 }] } });

  const certificates = new TerraformStack(app, "certificates");
  new AwsProvider(certificates, "aws");
  new DataResource(certificates, "anchor", { triggersReplace: { version: 1 } });
  const site = new AcmCertificate(certificates, "site", { domainName: "example.com" });
  const name = site.domainValidationOptions.get(0).resourceRecordName;
  new Route53Record(certificates, "record", { zoneId: "Z1", type: "CNAME", name });
  new AcmCertificateValidation(certificates, "issued", { certificateArn: site.arn });
}
