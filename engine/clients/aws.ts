import { ACM } from "@aws-sdk/client-acm";
import type { CertificateDetail } from "@aws-sdk/client-acm";
import { Route53 } from "@aws-sdk/client-route-53";
import type { ListResourceRecordSetsResponse } from "@aws-sdk/client-route-53";
import { regionOf } from "../../lib/aws/shapes";
import type { AwsIdentity } from "../../stacks/config/aws-identity";
import { awsClientConfig } from "../../cli/auth/aws-client";
import { awsSession } from "../../cli/auth/aws-credentials";

const configs = new Map<string, Promise<object>>();

function configFor({ roleArn, profile, accountId }: AwsIdentity, region: string): Promise<object> {
  const options = { roleArn, profile, accountId, region, sessionName: "keyturn" };
  const key = JSON.stringify(options);
  const connect = async (): Promise<object> => ({
    ...(await awsClientConfig(region)),
    ...(await awsSession(options)),
    // Route 53 allows five calls a second.
    maxAttempts: 6,
  });
  const config = configs.get(key) ?? connect();
  configs.set(key, config);
  return config;
}

/** Resolves to nothing if the certificate is gone. */
async function inAcm<T>(
  identity: AwsIdentity,
  arn: string,
  call: (acm: ACM) => Promise<T>,
): Promise<T | undefined> {
  return call(new ACM(await configFor(identity, regionOf(arn)))).catch((error: Error) => {
    if (error.name === "ResourceNotFoundException") return undefined;
    throw error;
  });
}

export async function describeCertificate(
  identity: AwsIdentity,
  arn: string,
): Promise<CertificateDetail | undefined> {
  const found = await inAcm(identity, arn, (acm) =>
    acm.describeCertificate({ CertificateArn: arn }),
  );
  return found?.Certificate;
}

export async function deleteCertificate(identity: AwsIdentity, arn: string): Promise<void> {
  await inAcm(identity, arn, (acm) => acm.deleteCertificate({ CertificateArn: arn }));
}

export interface HostedZone extends AwsIdentity {
  readonly name: string;
  readonly id?: string;
}

/** Every CNAME of a public zone, by name. Both sides end in a dot. */
export async function cnamesIn(zone: HostedZone, region: string): Promise<Map<string, string>> {
  const route53 = new Route53(await configFor(zone, region));
  const found = zone.id ? undefined : await route53.listHostedZonesByName({ DNSName: zone.name });
  const HostedZoneId =
    zone.id ??
    found?.HostedZones?.find(({ Name, Config }) => Name === `${zone.name}.` && !Config?.PrivateZone)
      ?.Id;
  if (!HostedZoneId) throw new Error(`there is no public zone ${zone.name}`);

  const cnames = new Map<string, string>();
  let page: ListResourceRecordSetsResponse | undefined;
  do {
    page = await route53.listResourceRecordSets({
      HostedZoneId,
      StartRecordName: page?.NextRecordName,
      StartRecordType: page?.NextRecordType,
      StartRecordIdentifier: page?.NextRecordIdentifier,
    });
    for (const { Type, Name = "", ResourceRecords } of page.ResourceRecordSets ?? []) {
      if (Type === "CNAME")
        cnames.set(Name, (ResourceRecords?.[0]?.Value ?? "").replace(/\.?$/, "."));
    }
  } while (page.IsTruncated);
  return cnames;
}
