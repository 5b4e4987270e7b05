import { X509Certificate } from "node:crypto";
import type { CertificateFacts } from "../../../lib/tls/facts";
import { generationOf } from "../../../lib/tls/facts";
import type { Systems } from "../../systems";
import { readHooks, readSecret } from "../webhook-objects";
import { readServers } from "./pods";
import type { Server } from "./pods";

export interface RealWebhook {
  readonly leaf?: X509Certificate;
  /** All of `tls.crt`, as text. */
  readonly pem?: string;
  readonly key?: string;
  readonly servers: Server[];
  readonly hasService: boolean;
  /** The kinds of configuration that exist. */
  readonly registered: string[];
  /** The host that each hook calls, if that is a Service. */
  readonly called: (string | undefined)[];
  /** The CAs that each registered hook trusts. */
  readonly bundles: X509Certificate[][];
}

export function certificatesIn(pem = ""): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.flatMap((each) => {
    try {
      return new X509Certificate(each);
    } catch {
      // The API server, too, skips what it cannot read.
      return [];
    }
  });
}

export async function observeWebhook(
  { facts: { namespace = "", served } }: { facts: CertificateFacts },
  systems: Systems,
): Promise<RealWebhook | undefined> {
  if (!served) return undefined;
  const [secret, service, hooks, servers] = await Promise.all([
    readSecret({ ...served, namespace }, systems),
    systems.object(
      served.clusterProvider,
      `/api/v1/namespaces/${namespace}/services/${served.service}`,
    ),
    readHooks(served, systems),
    readServers({ ...served, namespace }, systems),
  ]);
  return {
    leaf: certificatesIn(secret["tls.crt"])[0],
    pem: secret["tls.crt"],
    key: secret["tls.key"],
    servers,
    hasService: service !== undefined,
    registered: hooks.map(({ kind }) => kind),
    called: hooks.map(({ service: to }) => to && `${to.name}.${to.namespace}.svc`),
    bundles: hooks.map(({ caBundle }) =>
      certificatesIn(Buffer.from(caBundle ?? "", "base64").toString()),
    ),
  };
}

/**
 * The `caVersion` that the Secret and each bundle are at. Only the cluster knows: the state has a new CA
 * before anything is delivered, and records a failed update as done.
 */
export function caVersionsIn({ leaf, bundles }: RealWebhook): number[] {
  const trusted = bundles.map((bundle) =>
    bundle.flatMap(({ issuer }) => generationOf(issuer) ?? []),
  );
  const ofBundles = trusted.filter((each) => each.length > 0).map((each) => Math.min(...each) + 1);
  return [generationOf(leaf?.issuer) ?? [], ofBundles].flat();
}
