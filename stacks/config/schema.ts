import { z } from "zod";
import { accessNamespace, vaultFolder } from "../../lib/access/layout";
import { checkAccess, projectName, vaultMount } from "../../lib/access/schema";
import { byCleanName, checkCertificate } from "../../lib/acm/schema";
import { crossChecked, matching, named, text } from "../../lib/core/rules";
import { under } from "../../lib/core/validation";
import type { Report } from "../../lib/core/validation";
import { stateSchema } from "../state/schema";
import { certificates, zones } from "./certificate-schema";
import { clusterSchema, vaultProviderOf } from "./cluster-schema";
import type { Folder } from "./paths";
import { entryName, httpUrl, rotationCounts } from "./shapes";

function configKeys(dir: Folder) {
  return z.strictObject({
    name: projectName.describe("Prefixes what is created: the access namespace is <name>-access"),
    state: stateSchema.prefault({}).describe("Where state is kept; by default .keyturn/state"),
    vault: z
      .strictObject({
        address: httpUrl.optional().describe("Vault's URL; by default VAULT_ADDR"),
        namespace: text(matching(/^\S+$/, "is not a Vault namespace; remove the spaces"))
          .optional()
          .describe("A Vault Enterprise namespace; by default VAULT_NAMESPACE"),
        mount: vaultMount.describe("The KV version 2 mount"),
      })
      .prefault({})
      .describe("Where kubeconfigs are delivered"),
    clusters: named(entryName, clusterSchema(dir)).default({}).describe("The clusters, by name"),
    zones: zones.default({}).describe("DNS zones for the certificates, by name"),
    rotations: z
      .record(z.string(), z.record(z.string(), rotationCounts))
      .optional()
      .describe("By stack, name and version key, a number added to that version; rotate writes it"),
    certificates: certificates.optional().describe("ACM certificates, by name"),
  });
}

/** The file's contents, checked and with defaults. */
export type Settings = z.output<ReturnType<typeof configKeys>>;

function checkClusters({ name, clusters }: Settings, report: Report): void {
  const folders = new Map<string, string>();
  for (const [clusterName, cluster] of Object.entries(clusters)) {
    if (!cluster?.access) continue;
    const path = ["clusters", clusterName, "access"];
    checkAccess(cluster.access, name, under(path, report));

    // Even with different users: the folder also names the cluster in their kubeconfigs.
    const folder = vaultFolder({ ...cluster.access, provider: vaultProviderOf(cluster) });
    const other = folders.get(folder);
    if (other !== undefined && cluster.access.requesterId !== undefined) {
      const remedy = "give one of them another requesterId";
      report([...path, "requesterId"], `"${folder}" is also ${other}'s Vault path; ${remedy}`);
    }
    folders.set(folder, clusterName);
  }
}

function checkWebhookNamespaces({ name, clusters }: Settings, report: Report): void {
  for (const [clusterName, cluster] of Object.entries(clusters)) {
    for (const [key, webhook] of Object.entries(cluster?.webhooks ?? {})) {
      if (webhook?.pepr || (webhook?.namespace ?? key) !== accessNamespace(name)) continue;
      const fault =
        "is the access namespace, where a pod could mount anyone's token; choose another";
      report(["clusters", clusterName, "webhooks", key, "namespace"], fault);
    }
  }
}

function checkCertificates(settings: Settings, report: Report): void {
  const known = byCleanName(settings.zones);
  for (const [name, certificate] of Object.entries(settings.certificates ?? {})) {
    checkCertificate(certificate, known, under(["certificates", name], report));
  }
}

/** The schema of a file in `dir`. It also reads the files there that the configuration names. */
export function configSchema(dir: Folder): z.ZodType<Settings> {
  return [checkClusters, checkWebhookNamespaces, checkCertificates].reduce(
    crossChecked,
    configKeys(dir),
  );
}
