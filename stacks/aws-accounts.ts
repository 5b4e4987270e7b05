import { shortHash } from "../lib/core/names";
import { CERTIFICATES } from "./catalog";
import type { AwsAccess } from "./providers";
import { identityOf, isAmbient } from "./config/aws-identity";
import type { AwsIdentity } from "./config/aws-identity";
import type { Project } from "./config/project";
import { readRecord } from "./record/file";

export const AMBIENT_ALIAS = "default";

export function aliasOf(identity: AwsIdentity): string {
  return isAmbient(identity)
    ? AMBIENT_ALIAS
    : `account_${shortHash(JSON.stringify(identityOf(identity)))}`;
}

/** The provider configurations that the `certificates` stack needs or has ever needed, by alias. */
export function awsAccountsOf(project: Project): Record<string, AwsAccess> {
  const { zones, certificates } = project.settings;
  const all = Object.values(certificates ?? {});
  const recorded = readRecord(project)[CERTIFICATES]?.awsAccounts;
  // The provider needs some region. It matters only to a certificate that names none.
  const [someRegion] = all.flatMap(({ regions = [] }) => regions).sort();
  const regionless = new Set(all.filter(({ regions }) => !regions).map(aliasOf));
  const entries = [...all, ...Object.values(zones).filter((zone) => !isAmbient(zone))].map(
    (identity) => {
      const alias = aliasOf(identity);
      const region = regionless.has(alias) ? undefined : (someRegion ?? recorded?.[alias]?.region);
      return [alias, { ...identityOf(identity), region }] as const;
    },
  );
  return { ...recorded, ...Object.fromEntries(entries) };
}
