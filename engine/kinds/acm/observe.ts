import type { CertificateDetail } from "@aws-sdk/client-acm";
import { resolveCname } from "node:dns/promises";
import { baseName, zoneOf } from "../../../lib/acm/domain-names";
import type { ZoneFacts } from "../../../lib/acm/facts";
import { regionOf } from "../../../lib/aws/shapes";
import type { Systems } from "../../systems";
import type { Thing } from "../kind";

/** One region's certificate. */
export interface RealCertificate {
  readonly arn: string;
  /** Left out if it is gone. */
  readonly detail?: CertificateDetail;
  /** The records that ACM asks for, each with what DNS has in its place. */
  readonly records: { domain: string; name: string; asked?: string; found?: string }[];
}

/** Asks Route 53 for names in its zones, and public DNS for the rest. */
async function cnameOf(
  name: string,
  [zoneName = "", zone]: [string?, ZoneFacts?],
  arn: string,
  systems: Systems,
): Promise<string | undefined> {
  if (!zone || zone.external) {
    const [target] = await resolveCname(name).catch(() => []);
    return target && `${target}.`;
  }
  const [aws, identity] = systems.aws(zone.provider);
  return (await aws.cnamesIn({ ...identity, name: zoneName, id: zone.id }, regionOf(arn))).get(
    name,
  );
}

/** Only the ARNs come from the state: nothing else tells keyturn's certificate from another of that name. */
export function observeCertificates(
  { facts, recorded }: Thing<"acm">,
  systems: Systems,
  prove: boolean,
): Promise<RealCertificate[]> {
  const zones = new Map(Object.entries(facts.zones));
  const observe = async ({ location: arn = "" }): Promise<RealCertificate> => {
    const [aws, identity] = systems.aws(facts.provider);
    const detail = await aws.describeCertificate(identity, arn);
    const asked = prove ? (detail?.DomainValidationOptions ?? []) : [];
    const records = asked.map(async ({ DomainName = "", ResourceRecord }) => {
      const [domain, name] = [baseName(DomainName), ResourceRecord?.Name ?? ""];
      const found = await cnameOf(name, zoneOf(domain, zones) ?? [], arn, systems);
      return { domain, name, asked: ResourceRecord?.Value, found };
    });
    return { arn, detail, records: await Promise.all(records) };
  };
  return Promise.all(recorded.map(observe));
}
