import { createPrivateKey } from "node:crypto";
import type { X509Certificate } from "node:crypto";
import type { ClusterStackRef } from "../../stacks/catalog";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import type { Project } from "../../stacks/config/project";
import { once } from "../../engine/once";
import { webhookNamesOf } from "../webhooks/names";
import type { WebhookNames } from "../webhooks/names";
import { readWebhookObjects } from "../webhooks/objects";
import type { WebhookObjects } from "../webhooks/objects";
import { bundlesOf, caVersionsIn, leafOf } from "../webhooks/trust";
import { Fault, PULL } from "./check";
import type { Check } from "./check";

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
function faultOf(names: WebhookNames, objects: WebhookObjects): string | undefined {
  const { secret, hooks } = objects;
  const where = `the Secret ${names.namespace}/${names.secret}`;
  const leaf = leafOf(objects);
  if (!leaf) return `${where} is missing, or holds no certificate`;
  if (!fitsKey(leaf, secret?.["tls.key"])) return `${where} holds the key of another certificate`;
  if (!isCurrent(leaf)) return `${where} holds a certificate that is out of date`;
  const host = `${names.service}.${names.namespace}.svc`;
  if (!leaf.checkHost(host, { subject: "never" })) return `${where} does not cover ${host}`;

  const missing = names.kinds.find((kind) => !hooks[kind]);
  if (missing) return `the ${missing}WebhookConfiguration ${names.configuration} is missing`;
  // A Pepr module that only watches has no Service of that name.
  if (names.kinds.length > 0 && !objects.hasService) {
    return `the Service ${names.namespace}/${names.service} is missing`;
  }
  const signed = (ca: X509Certificate): boolean =>
    isCurrent(ca) && leaf.checkIssued(ca) && leaf.verify(ca.publicKey);
  const chains = bundlesOf(objects).every((bundle) => bundle.some(signed));
  return chains ? undefined : `${where} does not chain to the registered CA bundle`;
}

/** After a rotation that failed, the old certificate and bundle still agree with each other. */
function checkCaVersion(objects: WebhookObjects, wanted: number, deploy: string): void {
  const actual = caVersionsIn(objects).find((version) => version !== wanted);
  if (actual === undefined) return;
  const problem = `is at caVersion ${actual} in the cluster, and ${wanted} in the file`;
  throw new Fault(problem, actual > wanted ? PULL : deploy);
}

export function webhookChecks(project: Project, ref: ClusterStackRef): Check[] {
  const all = webhookNamesOf(ref);
  const objects = once(() => readWebhookObjects(project, ref, all));
  const deploy = `run ${deployCommand(ref)}`;
  // Helm repairs its objects only in an upgrade.
  const repair =
    ref.kind === "load-balancer"
      ? `run ${keyturnCommand("rotate", ref.name, "--apply")}, or ${deployCommand(ref)} if it was never deployed`
      : deploy;
  return all.map((names) => ({
    stack: ref.name,
    name: names.name,
    run: async () => {
      const found = (await objects()).get(names.name);
      if (!found) throw new Error("nothing was read from the cluster");
      const fault = faultOf(names, found);
      if (fault) throw new Fault(fault, repair);
      checkCaVersion(found, names.caVersion, deploy);
    },
  }));
}
