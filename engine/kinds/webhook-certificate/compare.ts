import { createPrivateKey } from "node:crypto";
import type { X509Certificate } from "node:crypto";
import { generationOf } from "../../../lib/tls/facts";
import type { CertificateFacts } from "../../../lib/tls/facts";
import type { Advice } from "../../target";
import { isOfType } from "../../terraform/state";
import { versionFindings } from "../kind";
import type { Finding, Life, Sighting, Thing } from "../kind";
import { caVersionsIn } from "./observe";
import type { RealWebhook } from "./observe";
import { serverFindings } from "./pods";

const DEPLOYMENT = "kubernetes_deployment_v1";

export function lifeOf(certificate?: X509Certificate): Life {
  if (!certificate) return {};
  const [issuedAt, expiresAt] = [certificate.validFrom, certificate.validTo].map((date) =>
    new Date(date).toISOString(),
  );
  return { issuedAt, expiresAt };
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
function faultOf({ namespace, served }: CertificateFacts, real: RealWebhook): string | undefined {
  const { secret, service, configuration, hooks = [] } = served ?? {};
  const { leaf } = real;
  const where = `the Secret ${namespace}/${secret}`;
  if (!leaf) return `${where} is missing, or holds no certificate`;
  if (!fitsKey(leaf, real.key)) return `${where} holds the key of another certificate`;
  if (!isCurrent(leaf)) return `${where} holds a certificate that is out of date`;
  const host = `${service}.${namespace}.svc`;
  if (!leaf.checkHost(host, { subject: "never" })) return `${where} does not cover ${host}`;

  const missing = hooks.find((kind) => !real.registered.includes(kind));
  if (missing) return `the ${missing}WebhookConfiguration ${configuration} is missing`;
  if (real.called.some((each) => each !== host))
    return `a hook of ${configuration} calls another address than ${host}`;
  // A Pepr module that only watches has no Service of that name.
  if (hooks.length > 0 && !real.hasService) return `the Service ${namespace}/${service} is missing`;
  if (real.bundles.some((bundle) => bundle.length === 0))
    return `a hook of ${configuration} has no caBundle, or one that holds no certificate`;
  const signed = (ca: X509Certificate): boolean =>
    isCurrent(ca) && leaf.checkIssued(ca) && leaf.verify(ca.publicKey);
  return real.bundles.every((bundle) => bundle.some(signed))
    ? undefined
    : `${where} does not chain to the registered CA bundle`;
}

export function compareCertificate(
  { facts, recorded, resources }: Thing<"certificate", X509Certificate | undefined>,
  real: RealWebhook,
  { deploy, rotate }: Advice,
): Sighting[] {
  // Helm repairs its objects only in an upgrade.
  const byHelm = facts.served?.clusterProvider?.startsWith("helm");
  const remedy = byHelm ? `${rotate}, or ${deploy} if it was never deployed` : deploy;
  const fault = faultOf(facts, real);
  const undelivered = recorded.some(
    ({ held }) => held?.fingerprint256 !== real.leaf?.fingerprint256,
  );
  const findings: Finding[] = [
    fault ? { problem: `cannot be called, as ${fault}`, remedy } : [],
    undelivered
      ? {
          problem: "has another certificate in the cluster than in the state",
          remedy,
          fromRecord: true,
        }
      : [],
  ].flat();
  const carriers = Object.keys(resources.carriers ?? {});
  const wanted = byHelm ? 1 : carriers.filter((each) => isOfType(each, DEPLOYMENT)).length;
  // Only then: mending the rest rolls the pods, and a roll-out that is awaited must not hide it.
  if (findings.length === 0) findings.push(...serverFindings(real, wanted, remedy));
  return [{ ...lifeOf(real.leaf), exists: real.leaf !== undefined, findings }];
}

/** After a rotation that failed, the old certificate and bundle still agree with each other. */
export function compareCa(
  { version, facts }: Thing<"ca">,
  real: RealWebhook,
  advice: Advice,
): Sighting[] {
  const versions = caVersionsIn(real);
  const other = versions.find((each) => each !== version);
  // The generation of another webhook's certificate says nothing of the file.
  const isOwn = faultOf(facts, real) === undefined;
  const findings = versionFindings("caVersion", [other, "cluster"], version, advice).map((each) =>
    isOwn ? each : { problem: each.problem, remedy: advice.deploy },
  );
  if (versions.length === 0)
    findings.push({ problem: "has no CA of keyturn's in the cluster", remedy: advice.deploy });
  const signer = real.bundles[0]?.find(({ issuer }) => generationOf(issuer) === versions[0]);
  return [{ ...lifeOf(signer), findings }];
}
