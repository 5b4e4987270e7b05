import type { ITerraformDependable, TerraformProvider } from "cdktf";

export interface ValidationZone {
  /**
   * The hosted zone's id.
   * @default - looked up by name among public zones
   */
  readonly id?: string;
  /**
   * The zone is not in Route 53: it gets no records, and `externalRecords` lists them.
   * @default false
   */
  readonly external?: boolean;
  /**
   * The AWS provider configuration for the zone's account.
   * @default - the certificate's
   */
  readonly provider?: TerraformProvider;
}

export interface DnsValidatedCertificateProps {
  /** The primary name. Capitals, a trailing dot and Unicode are fine. */
  readonly domain: string;
  /**
   * Further names, wildcards among them.
   * @default - none
   */
  readonly altNames?: string[];
  /** The zones, by name. Each of the certificate's names goes to the most specific one. */
  readonly zones: Record<string, ValidationZone>;
  /**
   * The regions that each get a certificate. CloudFront needs us-east-1.
   * @default - the provider's region
   */
  readonly regions?: string[];
  /**
   * Raise it to reissue the certificate.
   * @default 1
   */
  readonly version?: number;
  /**
   * The records' TTL in seconds. A shared record takes the lowest.
   * @default 300
   */
  readonly ttl?: number;
  /**
   * Tags of the certificate.
   * @default - none
   */
  readonly tags?: Record<string, string>;
  /**
   * The kind of key. Changing it replaces the certificate.
   * @default "RSA_2048"
   */
  readonly keyAlgorithm?: "RSA_2048" | "EC_prime256v1" | "EC_secp384r1";
  /**
   * Whether the key can be exported, which AWS charges for. Changing it replaces the certificate.
   * @default false
   */
  readonly export?: boolean;
  /**
   * Whether the apply, and whatever uses the ARN, waits until the certificate is issued.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * How long to wait.
   * @default "75m"
   */
  readonly validationTimeout?: string;
  /**
   * With false, every record belongs to another stack or tool, and is only used.
   * @default true
   */
  readonly createRecords?: boolean;
  /**
   * The names whose records belong to another stack or tool.
   * @default - none
   */
  readonly existingRecords?: string[];
  /**
   * The account's quota of names on one certificate, at most 100.
   * @default 10
   */
  readonly maxNames?: number;
  /**
   * The AWS provider configuration to use.
   * @default - the stack's default one
   */
  readonly provider?: TerraformProvider;
  /**
   * What must exist before the certificate is requested, such as a new zone's delegation.
   * @default - nothing
   */
  readonly dependsOn?: ITerraformDependable[];
}
