import type { ListResourceRecordSetsResponse } from "@aws-sdk/client-route-53";
import type { AwsIdentity } from "../../stacks/config/aws-identity";
import { ListHostedZonesByNameCommand, ListResourceRecordSetsCommand } from "./aws-sdk";
import type { Route53Client } from "./aws-sdk";

export interface HostedZone extends AwsIdentity {
  readonly name: string;
  readonly id?: string;
}

export async function listCnames(
  route53: Route53Client,
  zone: HostedZone,
): Promise<Map<string, string>> {
  const found = zone.id
    ? undefined
    : await route53.send(new ListHostedZonesByNameCommand({ DNSName: zone.name }));
  const HostedZoneId =
    zone.id ??
    found?.HostedZones?.find(({ Name, Config }) => Name === `${zone.name}.` && !Config?.PrivateZone)
      ?.Id;
  if (!HostedZoneId) throw new Error(`there is no public zone ${zone.name}`);

  const cnames = new Map<string, string>();
  let page: ListResourceRecordSetsResponse | undefined;
  do {
    page = await route53.send(
      new ListResourceRecordSetsCommand({
        HostedZoneId,
        StartRecordName: page?.NextRecordName,
        StartRecordType: page?.NextRecordType,
        StartRecordIdentifier: page?.NextRecordIdentifier,
      }),
    );
    for (const { Type, Name = "", ResourceRecords } of page.ResourceRecordSets ?? []) {
      if (Type === "CNAME")
        cnames.set(Name, (ResourceRecords?.[0]?.Value ?? "").replace(/\.?$/, "."));
    }
  } while (page.IsTruncated);
  return cnames;
}
