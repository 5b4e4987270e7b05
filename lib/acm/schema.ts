import { z } from "zod";
import { region } from "../aws/shapes";
import { unique } from "../core/names";
import {
  crossChecked,
  duration,
  flag,
  knownAtSynth,
  listOf,
  matching,
  named,
  text,
  textMap,
  version,
  wholeNumber,
} from "../core/rules";
import { show } from "../core/validation";
import type { Report } from "../core/validation";
import {
  baseName,
  certificateNameRule,
  cleanName,
  primaryNameRule,
  zoneNameRule,
  zoneOf,
} from "./domain-names";
import type { ValidationZone } from "./props";

const names = z.array(knownAtSynth(text(certificateNameRule))).default([]);

export const zoneKeys = {
  id: text(matching(/^[A-Z0-9]{1,32}$/, "is not a hosted zone's id; write it like Z0123456789ABC"))
    .optional()
    .describe("The hosted zone's id; by default it is looked up among public zones"),
  external: flag.optional().describe("The zone is not in Route 53, so its records are only output"),
};

/** Zones by name, with keys that the file and the construct each add to. */
export function zonesOf<Z extends Pick<ValidationZone, "id" | "external">>(
  zone: z.ZodType<Z>,
): z.ZodType<Record<string, Z>> {
  return crossChecked(named(zoneNameRule, zone), (zones, report) => {
    const seen = new Set<string>();
    for (const [name, { id, external }] of Object.entries(zones)) {
      if (seen.has(cleanName(name))) report([name], `is ${cleanName(name)} again; keep one`);
      if (id && external) report([name], "has both id and external; keep one");
      seen.add(cleanName(name));
    }
  });
}

export const certificateKeys = {
  domain: knownAtSynth(text(primaryNameRule)).describe("The primary name"),
  altNames: names.describe("Further names, wildcards among them"),
  regions: listOf(knownAtSynth(region))
    .optional()
    .describe("The regions that each get a certificate; by default AWS_REGION"),
  version: version.describe("Raise it to reissue the certificate"),
  ttl: wholeNumber(1).default(300).describe("The records' TTL in seconds"),
  tags: textMap.optional().describe("Tags of the certificate"),
  keyAlgorithm: z
    .enum(["RSA_2048", "EC_prime256v1", "EC_secp384r1"])
    .default("RSA_2048")
    .describe("The kind of key"),
  export: flag.default(false).describe("The key can be exported, which AWS charges for"),
  wait: flag
    .optional()
    .describe("Wait until it is issued; by default yes, unless a name is in an external zone"),
  validationTimeout: duration("1s", "72h").default("75m").describe("How long to wait"),
  createRecords: flag.default(true).describe("With false, all records belong to someone else"),
  existingRecords: names.describe("The names whose records belong to someone else"),
  maxNames: wholeNumber(1, 100).default(10).describe("The account's quota of names"),
};

export type CertificateSettings = z.output<z.ZodObject<typeof certificateKeys>>;

/** The certificate's names: clean, sorted and each once. */
export function namesOf({ domain, altNames }: CertificateSettings): string[] {
  return unique([domain, ...altNames].map(cleanName)).sort();
}

export function byCleanName<Z>(zones: Record<string, Z>): Map<string, Z> {
  return new Map(Object.entries(zones).map(([name, zone]) => [cleanName(name), zone]));
}

export function checkCertificate(
  certificate: CertificateSettings,
  zones: ReadonlyMap<string, unknown>,
  report: Report,
): void {
  const { domain, altNames, maxNames, createRecords, existingRecords } = certificate;
  const all = namesOf(certificate);
  if (all.length > maxNames) {
    const remedy = "split the certificate, or have the quota raised and set maxNames";
    report(["altNames"], `makes ${all.length} names, and the limit is ${maxNames}; ${remedy}`);
  }
  const existing = existingRecords.map((name) => baseName(cleanName(name)));
  existing.forEach((name, index) => {
    if (all.map(baseName).includes(name)) return;
    report(["existingRecords", index], `${show(name)} is not a name of the certificate; remove it`);
  });
  [domain, ...altNames].forEach((typed, index) => {
    const name = baseName(cleanName(typed));
    if (!createRecords || existing.includes(name)) return;
    if (zoneOf(name, zones) || certificateNameRule(typed)) return;
    report(
      index === 0 ? ["domain"] : ["altNames", index - 1],
      `${show(typed)} is in no zone; add its zone to zones, as external if it is not in Route 53`,
    );
  });
}

export const certificateSchema = crossChecked(
  z.strictObject({
    ...certificateKeys,
    zones: zonesOf(
      z.strictObject({ ...zoneKeys, provider: z.custom<ValidationZone["provider"]>().optional() }),
    ),
  }),
  (value, report) => checkCertificate(value, byCleanName(value.zones), report),
);
