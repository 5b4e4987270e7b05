import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { DnsValidatedCertificate } from "../lib/acm/dns-validated-certificate";
import { zoneOf } from "../lib/acm/domain-names";
import type { ValidationZone } from "../lib/acm/props";
import { byCleanName, namesOf } from "../lib/acm/schema";
import { placeInFile } from "../lib/guards/keys";
import { nameRotatables } from "../lib/rotation/declare";
import { aliasOf, AMBIENT_ALIAS, awsAccountsOf } from "./aws-accounts";
import { addAwsProvider } from "./providers";
import { CERTIFICATES } from "./catalog";
import { isAmbient } from "./config/aws-identity";
import type { Project } from "./config/project";
import { addFormerGuards, addGuard } from "./in-use-guards";
import { KeyturnStack } from "./keyturn-stack";

/** `certificates`: every ACM certificate, and the records that they share. */
export class CertificatesStack extends KeyturnStack {
  constructor(scope: Construct, project: Project) {
    super(scope, CERTIFICATES, project);
    const providers = this.addProviders();
    const zones = byCleanName(project.settings.zones);
    const externalRecords: Record<string, unknown> = {};

    for (const [name, entry] of Object.entries(project.settings.certificates ?? {})) {
      const { roleArn, profile, accountId, ...settings } = entry;
      const used: Record<string, ValidationZone> = {};
      for (const domain of namesOf(entry)) {
        const [zoneName, zone] = zoneOf(domain, zones) ?? [];
        if (!zoneName || !zone) continue;
        const provider = isAmbient(zone) ? undefined : providers.get(aliasOf(zone));
        used[zoneName] = { id: zone.id, external: zone.external, provider };
      }
      // Outputs show only when an apply ends, so it would wait for records that nobody has seen.
      const undecided = entry.wait === undefined && Object.values(used).some((z) => z.external);
      const certificate = new DnsValidatedCertificate(this, `certificate-${name}`, {
        ...settings,
        wait: undecided ? false : entry.wait,
        zones: used,
        provider: providers.get(aliasOf(entry)),
      });
      nameRotatables(certificate, name);
      placeInFile(certificate, ["certificates", name]);
      certificate.guardWith(addGuard(this, name, entry));
      // One each: a rotation would not update an output that names other certificates too.
      if (!undecided) this.output(`arns_${name}`, certificate.arns);
      const records = Object.values(certificate.externalRecords);
      if (records.length > 0) externalRecords[name] = records;
    }
    addFormerGuards(this, project);
    this.output("external_records", externalRecords);
  }

  private addProviders(): Map<string, TerraformProvider> {
    const accounts = Object.entries(awsAccountsOf(this.project));
    return new Map(
      accounts.map(([alias, access]) => [
        alias,
        addAwsProvider(this, access, alias === AMBIENT_ALIAS ? undefined : alias),
      ]),
    );
  }
}
