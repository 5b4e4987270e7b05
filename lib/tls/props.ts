import type { TerraformProvider } from "cdktf";

/** The settings of a certificate that Terraform holds. */
export interface CertificateOptions {
  /**
   * Raise it for a new key and certificate under the same CA.
   * @default 1
   */
  readonly certificateVersion?: number;
  /**
   * Raise it by one to move to a new CA with no failed request, or by three after a compromise.
   * @default 1
   */
  readonly caVersion?: number;
  /**
   * The kind of key: P-256, or RSA of 2048 bits. A CA keeps its kind until it is rotated out.
   * @default "ECDSA"
   */
  readonly keyAlgorithm?: "ECDSA" | "RSA";
  /**
   * The certificate's life, in whole hours or days. Any apply in its last third renews it.
   * @default "365d"
   */
  readonly certificateLifetime?: string;
  /**
   * A CA's life: at least twice the certificate's.
   * @default "3650d"
   */
  readonly caLifetime?: string;
}

export interface WebhookCertificateProps extends CertificateOptions {
  /**
   * The Service whose DNS names the certificate covers.
   * @default - none; give this or `hosts`
   */
  readonly service?: { readonly name: string; readonly namespace: string };
  /**
   * Further DNS names and IP addresses. A token counts as a name.
   * @default - none
   */
  readonly hosts?: string[];
  /**
   * The cluster's DNS domain.
   * @default "cluster.local"
   */
  readonly clusterDomain?: string;
  /**
   * The TLS provider configuration to use.
   * @default - the stack's default one
   */
  readonly provider?: TerraformProvider;
}
