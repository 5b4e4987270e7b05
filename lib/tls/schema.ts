import { isIP } from "node:net";
import { z } from "zod";
import { durationSeconds } from "../core/duration";
import { crossChecked, duration, knownAtSynth, text, version } from "../core/rules";
import type { Report } from "../core/validation";
import { dnsLabel, dnsSubdomain, namespaceName } from "../kubernetes/names";

export function hours(lifetime: string): number {
  return durationSeconds(lifetime) / 3600;
}

const lifetime = duration("3h").refine(
  (value) => !(hours(value) % 1 > 0),
  "is not a whole number of hours; write it like 72h or 90d",
);

export const host = text((name) =>
  isIP(name) || !dnsSubdomain()(name.toLowerCase().replace(/^\*\./, ""))
    ? undefined
    : "is not a host; give a DNS name or an IP address, with no scheme or port",
);

export const caData = text((value) =>
  Buffer.from(value, "base64").includes("-----BEGIN CERTIFICATE-----")
    ? undefined
    : "is not a CA certificate; give base64 of the PEM, as a kubeconfig holds it",
);

export const certificateOptionKeys = {
  certificateVersion: version.describe("Raise it for a new key and certificate"),
  caVersion: knownAtSynth(version).describe("Raise it by one for a new CA, by three after a leak"),
  keyAlgorithm: z.enum(["ECDSA", "RSA"]).default("ECDSA").describe("The kind of key"),
  certificateLifetime: lifetime.default("365d").describe("An apply in its last third renews it"),
  caLifetime: lifetime.default("3650d").describe("At least twice the certificate's"),
};

export type CertificateOptionSettings = z.output<z.ZodObject<typeof certificateOptionKeys>>;

export function certificateOptionsOf(all: CertificateOptionSettings): CertificateOptionSettings {
  const { certificateVersion, caVersion, keyAlgorithm, certificateLifetime, caLifetime } = all;
  return { certificateVersion, caVersion, keyAlgorithm, certificateLifetime, caLifetime };
}

export function checkCertificateOptions(options: CertificateOptionSettings, report: Report): void {
  const least = 2 * hours(options.certificateLifetime);
  if (hours(options.caLifetime) < least) {
    const fault = `"${options.caLifetime}" is under twice the certificate's life`;
    report(["caLifetime"], `${fault}; use at least ${least}h`);
  }
}

export const webhookCertificateSchema = crossChecked(
  z.strictObject({
    ...certificateOptionKeys,
    service: z.strictObject({ name: text(dnsLabel()), namespace: namespaceName }).optional(),
    hosts: knownAtSynth(z.array(host)).default([]),
    clusterDomain: text(dnsSubdomain()).default("cluster.local"),
  }),
  (value, report) => {
    checkCertificateOptions(value, report);
    if (!value.service && value.hosts.length === 0) report([], "needs a service or hosts");
  },
);
