import { resolveCname } from "node:dns/promises";
import { baseName, zoneOf } from "../../lib/acm/domain-names";
import { byCleanName, namesOf } from "../../lib/acm/schema";
import { regionOf } from "../../lib/aws/shapes";
import { CERTIFICATES } from "../../stacks/catalog";
import { CertificatesStack } from "../../stacks/certificates-stack";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import { identityOf, isAmbient } from "../../stacks/config/aws-identity";
import type { AwsIdentity } from "../../stacks/config/aws-identity";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { Aws } from "../../engine/clients/aws";
import { once as onlyOnce } from "../../engine/once";
import { absentRegion, deployedOf } from "../deployed";
import { addressesOf, itemsOf } from "../inventory";
import type { Item } from "../inventory";
import { inMemory } from "../terraform/in-memory";
import { readState } from "../terraform/state";
import { once } from "../../engine/once";
import { Fault } from "./check";
import type { Check } from "./check";

const REF = { name: CERTIFICATES, kind: CERTIFICATES } as const;

/** Asks Route 53 for names in its zones, one listing for each, and public DNS for the rest. */
function recordReader({ settings }: Project) {
  const zones = byCleanName(settings.zones);
  const listings = new Map<string, Promise<Map<string, string>>>();
  return async (record: string, domain: string, owner: AwsIdentity, region: string) => {
    const [name = "", zone] = zoneOf(domain, zones) ?? [];
    if (!zone || zone.external) {
      const [target] = await resolveCname(record).catch(() => []);
      return { value: target && `${target}.`, external: true };
    }
    const hosted = { ...identityOf(isAmbient(zone) ? owner : zone), name, id: zone.id };
    const key = JSON.stringify(hosted);
    const listing = listings.get(key) ?? aws().cnamesIn(hosted, region);
    listings.set(key, listing);
    return { value: (await listing).get(record), external: false };
  };
}

export function certificateChecks(project: Project): Check[] {
  // Only for the ARNs: all that is checked comes from AWS.
  const state = once(() => readState(project, stateLocation(project, CERTIFICATES)));
  const stack = once(() => inMemory((app) => new CertificatesStack(app, project)));
  const readRecord = recordReader(project);
  const deploy = `run ${deployCommand(REF)}`;

  const check = async (item: Item): Promise<void> => {
    const entry = project.settings.certificates?.[item.name];
    const deployed = deployedOf(await state(), item, addressesOf(stack(), item));
    const arns = deployed.map(({ location = "" }) => location);
    const absent = absentRegion(entry?.regions, deployed);
    if (!entry || arns.length === 0 || absent) {
      throw new Fault(`is not deployed${absent ? ` in ${absent}` : ""}`, deploy);
    }
    for (const arn of arns) {
      const certificate = await aws().describeCertificate(entry, arn);
      if (!certificate) throw new Fault(`${arn} is gone`, deploy);
      const uncovered = namesOf(entry).find(
        (name) => !certificate.SubjectAlternativeNames?.includes(name),
      );
      if (uncovered) throw new Fault(`${arn} does not cover ${uncovered}`, deploy);
      for (const { DomainName = "", ResourceRecord } of certificate.DomainValidationOptions ?? []) {
        const { Name = "", Value } = ResourceRecord ?? {};
        const { value, external } = await readRecord(
          Name,
          baseName(DomainName),
          entry,
          regionOf(arn),
        );
        if (value === Value) continue;
        const ours = !external && entry.createRecords && entry.existingRecords.length === 0;
        const fault = `the record for ${DomainName} is ${value ? "wrong" : "missing"}, so renewal would fail`;
        throw new Fault(fault, ours ? deploy : `set the CNAME ${Name} to ${Value}`);
      }
      if (certificate.Status !== "ISSUED") {
        const remedy = `check the zone's delegation and CAA, then run ${keyturnCommand("rotate", CERTIFICATES, item.name, "--apply")}`;
        throw new Fault(`${arn} is ${certificate.Status}`, remedy);
      }
    }
  };
  const items = itemsOf(project, REF);
  return items.map((item) => ({ stack: CERTIFICATES, name: item.name, run: () => check(item) }));
}

const aws = onlyOnce(() => new Aws(process.env));
