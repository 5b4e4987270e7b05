import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import type { PrivateKeyConfig } from "@cdktf/provider-tls/lib/private-key";
import { SelfSignedCert } from "@cdktf/provider-tls/lib/self-signed-cert";
import type { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { expr } from "../core/expression";
import type { Expression } from "../core/expression";
import { CA_NAME } from "./facts";
import { hours } from "./schema";
import type { CertificateOptionSettings } from "./schema";

export const KEY_KINDS: Record<"ECDSA" | "RSA", PrivateKeyConfig> = {
  ECDSA: { algorithm: "ECDSA", ecdsaCurve: "P256" },
  RSA: { algorithm: "RSA", rsaBits: 2048 },
};

/**
 * Three generations of a CA: the one that signs, the one before it, and a standby. The bundle holds
 * all three, so after a step of one, the old and the new bundle each accept both old and new server.
 * The generation is part of each address, so no failed or targeted apply can lose a step.
 */
export class CertificateAuthority extends Construct {
  readonly keyPem: Expression;
  readonly certificatePem: Expression;
  readonly bundlePem: Expression;
  readonly resources: TerraformResource[];

  constructor(
    scope: Construct,
    id: string,
    settings: CertificateOptionSettings,
    provider?: TerraformProvider,
  ) {
    super(scope, id);
    const [previous, current, next] = [-1, 0, 1].map((step) => String(settings.caVersion + step));
    const keys = new PrivateKey(this, "Key", {
      provider,
      ...KEY_KINDS[settings.keyAlgorithm],
      // Replacing all three at once would be an outage.
      lifecycle: { ignoreChanges: ["algorithm", "ecdsa_curve", "rsa_bits"] },
    });
    keys.addOverride("for_each", expr`toset(${[previous, current, next]})`);

    // Trust follows name and key, so a certificate can be issued anew without breaking anything. That
    // gives a promoted standby a full life, and extends a CA before a leaf could outlast it.
    const certificates = new SelfSignedCert(this, "Certificate", {
      provider,
      privateKeyPem: expr`${keys}[trimsuffix(each.key, "-standby")].private_key_pem`.toString(),
      subject: [{ commonName: `${CA_NAME} \${trimsuffix(each.key, "-standby")}` }],
      isCaCertificate: true,
      allowedUses: ["cert_signing", "digital_signature"],
      validityPeriodHours: hours(settings.caLifetime),
      earlyRenewalHours: hours(settings.certificateLifetime),
    });
    const instances = [current, previous, `${next}-standby`];
    certificates.addOverride("for_each", expr`toset(${instances})`);

    const pemOf = (instance?: string): Expression => expr`${certificates}[${instance}].cert_pem`;
    this.resources = [keys, certificates];
    this.keyPem = expr`${keys}[${current}].private_key_pem`;
    this.certificatePem = pemOf(current);
    this.bundlePem = expr`join("", ${instances.map(pemOf)})`;
  }
}
