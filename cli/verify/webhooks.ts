import { createPrivateKey, X509Certificate } from "node:crypto";
import { resolveChart } from "../../lib/load-balancer/chart";
import { chartObjectNames } from "../../lib/load-balancer/values";
import { PEPR_NAMESPACE, readPeprBuild } from "../../lib/pepr/build";
import { objectNames } from "../../lib/webhook/object-names";
import { deployCommand } from "../../stacks/catalog";
import type { ClusterStackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { CONTROLLER } from "../inventory";
import { once } from "../once";
import { Fault } from "./check";
import type { Check } from "./check";
import { readWebhookObjects } from "./webhook-objects";
import type { WebhookNames, WebhookObjects } from "./webhook-objects";

function namesOf({ kind, cluster }: ClusterStackRef): WebhookNames[] {
  const controller = cluster.loadBalancerController;
  if (kind === "load-balancer" && controller) {
    const names = chartObjectNames(resolveChart(controller).name, controller.values);
    return [{ name: CONTROLLER, namespace: controller.namespace, ...names, kinds: ["Mutating"] }];
  }
  // In development mode there is no Secret, and no registration unless keyturn dev runs.
  const deployed = Object.entries(cluster.webhooks ?? {}).filter(([, entry]) => !entry.dev);
  return deployed.map(([name, entry]) => {
    const build = entry.pepr === undefined ? undefined : readPeprBuild(entry.pepr);
    const { mutating = [], validating = [] } = build ?? entry;
    return {
      name,
      ...objectNames(build?.name ?? name),
      namespace: build ? PEPR_NAMESPACE : (entry.namespace ?? name),
      kinds: [
        mutating.length > 0 && ("Mutating" as const),
        validating.length > 0 && ("Validating" as const),
      ].filter((each) => each !== false),
    };
  });
}

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (each) => new X509Certificate(each),
  );
}

function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.now() < Date.parse(validTo);
}

function fitsKey(leaf: X509Certificate, key = ""): boolean {
  try {
    return leaf.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

/** The first thing that would make the API server's call fail. */
export function faultOf(
  names: WebhookNames,
  { secret, hooks }: WebhookObjects,
): string | undefined {
  const where = `the Secret ${names.namespace}/${names.secret}`;
  const [leaf] = certificatesIn(secret?.["tls.crt"] ?? "");
  if (!leaf) return `${where} is missing, or holds no certificate`;
  if (!fitsKey(leaf, secret?.["tls.key"])) return `${where} holds the key of another certificate`;
  if (!isCurrent(leaf)) return `${where} holds a certificate that is out of date`;
  const host = `${names.service}.${names.namespace}.svc`;
  if (!leaf.checkHost(host, { subject: "never" })) return `${where} does not cover ${host}`;

  const missing = names.kinds.find((kind) => !hooks[kind]);
  if (missing) return `the ${missing}WebhookConfiguration ${names.configuration} is missing`;
  const trusts = ({ clientConfig }: { clientConfig: { caBundle?: string } }): boolean =>
    certificatesIn(Buffer.from(clientConfig.caBundle ?? "", "base64").toString()).some(
      (ca) => isCurrent(ca) && leaf.checkIssued(ca) && leaf.verify(ca.publicKey),
    );
  const all = Object.values(hooks).flatMap((each) => each ?? []);
  return all.every(trusts) ? undefined : `${where} does not chain to the registered CA bundle`;
}

export function webhookChecks(project: Project, ref: ClusterStackRef): Check[] {
  const all = namesOf(ref);
  const objects = once(() => readWebhookObjects(project, ref, all));
  // Helm repairs its objects only in an upgrade.
  const remedy =
    ref.kind === "load-balancer"
      ? `run keyturn rotate ${ref.name} --apply, or ${deployCommand(ref)} if it was never deployed`
      : `run ${deployCommand(ref)}`;
  return all.map((names, index) => ({
    stack: ref.name,
    name: names.name,
    run: async () => {
      const found = (await objects())[index];
      const fault = found ? faultOf(names, found) : "nothing was read from the cluster";
      if (fault) throw new Fault(fault, remedy);
    },
  }));
}
