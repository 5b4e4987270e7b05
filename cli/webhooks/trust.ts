import { X509Certificate } from "node:crypto";
import { CA_NAME } from "../../lib/tls/certificate-authority";
import type { WebhookObjects } from "./objects";

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (each) => new X509Certificate(each),
  );
}

export function leafOf({ secret }: WebhookObjects): X509Certificate | undefined {
  return certificatesIn(secret?.["tls.crt"] ?? "")[0];
}

/** The CAs that each registered hook trusts. */
export function bundlesOf({ hooks }: WebhookObjects): X509Certificate[][] {
  return Object.values(hooks)
    .flatMap((each) => each ?? [])
    .map(({ clientConfig: { caBundle = "" } }) => Buffer.from(caBundle, "base64").toString())
    .map(certificatesIn);
}

/** Nothing, for a CA that is not keyturn's. */
function generationOf(certificate?: X509Certificate): number[] {
  const [, generation] = certificate?.issuer.split(`CN=${CA_NAME} `) ?? [];
  return generation ? [Number(generation)] : [];
}

/**
 * The `caVersion` that the Secret and each bundle are at. Only the cluster knows: the state has a new CA
 * before anything is delivered, and records a failed update as done.
 */
export function caVersionsIn(objects: WebhookObjects): number[] {
  const trusted = bundlesOf(objects).map((bundle) => bundle.flatMap(generationOf));
  const ofBundles = trusted.filter((each) => each.length > 0).map((each) => Math.min(...each) + 1);
  return [...generationOf(leafOf(objects)), ...ofBundles];
}

export function lagsBehind(objects: WebhookObjects, caVersion: number): boolean {
  return caVersionsIn(objects).some((version) => version < caVersion);
}
