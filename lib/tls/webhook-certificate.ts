import { CertRequest } from "@cdktf/provider-tls/lib/cert-request";
import { LocallySignedCert } from "@cdktf/provider-tls/lib/locally-signed-cert";
import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import { Construct } from "constructs";
import { isIP } from "node:net";
import { addressOf, expr, isToken } from "../core/expression";
import { unique } from "../core/names";
import { share } from "../core/share";
import { parseProps } from "../core/validation";
import { VersionFloor } from "../guards/version-floor";
import { declare, instanceOf } from "../rotation/declare";
import type { Resources } from "../rotation/manifest";
import { RotationAnchor } from "../rotation/rotation-anchor";
import { CertificateAuthority, KEY_KINDS } from "./certificate-authority";
import type { Served } from "./facts";
import type { WebhookCertificateProps } from "./props";
import { hours, webhookCertificateSchema } from "./schema";

/** How a certificate gets into a cluster. */
export interface Delivery extends Omit<Resources, "issuer"> {
  readonly served?: Served;
}

/** A CA and a serving certificate that Terraform holds, and that change only when asked or due. */
export class WebhookCertificate extends Construct {
  /** The serving certificate. */
  readonly certificatePem: string;

  /** Its key. Terraform treats it as sensitive. */
  readonly privateKeyPem: string;

  /** The CAs that clients must trust: the signing one, the one before it, and a standby. */
  readonly caBundlePem: string;

  /** Changes with the certificate. Put it in a pod's annotations to roll the pods. */
  readonly fingerprint: string;

  /** Holds the certificate's version. */
  readonly anchor: RotationAnchor;

  /** The serving certificate's resource. */
  readonly leaf: LocallySignedCert;

  /** Set by the construct that puts the certificate into a cluster, so that the commands look there. */
  delivery?: () => Delivery;

  constructor(scope: Construct, id: string, props: WebhookCertificateProps) {
    super(scope, id);
    const { provider, ...rest } = props;
    const settings = parseProps(this, webhookCertificateSchema, rest);
    const { service, hosts, clusterDomain, keyAlgorithm } = settings;
    const authority = new CertificateAuthority(this, "Authority", settings, provider);

    // A new CA brings a new key too, since a leak of the state holds both.
    this.anchor = new RotationAnchor(this, "Anchor", { version: settings.certificateVersion });
    const instance = `${this.anchor.suffix}-ca${settings.caVersion}`;
    const key = new PrivateKey(this, "Key", { provider, ...KEY_KINDS[keyAlgorithm] });
    key.addOverride("for_each", expr`toset([${instance}])`);
    this.privateKeyPem = share(this, "KeyPem", expr`${key}[${instance}].private_key_pem`);

    const serviceNames = ["", ".svc", `.svc.${clusterDomain}`].flatMap((suffix) =>
      service ? `${service.name}.${service.namespace}${suffix}` : [],
    );
    const names = hosts
      .filter((host) => !isIP(host))
      .map((n) => (isToken(n) ? n : n.toLowerCase()));
    const request = new CertRequest(this, "Request", {
      provider,
      privateKeyPem: this.privateKeyPem,
      subject: [{ commonName: "keyturn webhook" }],
      dnsNames: unique([...serviceNames, ...names.sort()]),
      ipAddresses: unique(hosts.filter((host) => isIP(host))).sort(),
    });
    const life = hours(settings.certificateLifetime);
    this.leaf = new LocallySignedCert(this, "Certificate", {
      provider,
      certRequestPem: request.certRequestPem,
      caPrivateKeyPem: authority.keyPem.toString(),
      caCertPem: authority.certificatePem.toString(),
      allowedUses: ["digital_signature", "server_auth"].concat(
        keyAlgorithm === "RSA" ? "key_encipherment" : [],
      ),
      validityPeriodHours: life,
      earlyRenewalHours: Math.ceil(life / 3),
    });
    this.anchor.guard(key, this.leaf);

    this.certificatePem = this.leaf.certPem;
    this.caBundlePem = share(this, "BundlePem", authority.bundlePem);
    this.fingerprint = expr`sha256(${this.certificatePem})`.toString();

    const floors = (["certificateVersion", "caVersion"] as const).flatMap((key) =>
      VersionFloor.add(this, { key, version: settings[key] }),
    );
    const issuer = [this.anchor, key, request, this.leaf, ...authority.resources, ...floors];
    const describe = () => {
      const { served, ...delivering } = this.delivery?.() ?? {};
      return {
        resources: { issuer: issuer.map(addressOf), ...delivering },
        facts: { caVersion: settings.caVersion, namespace: service?.namespace, served },
      };
    };
    declare(this, () => ({
      ...describe(),
      kind: "certificate",
      version: settings.certificateVersion,
      anchor: addressOf(this.anchor),
      instances: instanceOf(key, instance),
    }));
    declare(this, () => ({ ...describe(), kind: "ca", version: settings.caVersion }));
  }
}
