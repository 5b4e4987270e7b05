/** A CA's common name, before its generation. */
export const CA_NAME = "keyturn webhook CA";

/** The `caVersion` in a certificate's issuer, or nothing for a CA that is not keyturn's. */
export function generationOf(issuer = ""): number | undefined {
  const [, generation] = issuer.split(`CN=${CA_NAME} `);
  return generation ? Number(generation) : undefined;
}

/** The objects through which a certificate reaches its server and the API server. */
export interface WebhookObjectNames {
  readonly service: string;
  readonly secret: string;
  readonly configuration: string;
}

export interface Served extends WebhookObjectNames {
  /** The configurations that must exist. */
  readonly hooks: ("Mutating" | "Validating")[];
  readonly clusterProvider?: string;
}

/** What the manifest says of a webhook's certificate, and of its CA. */
export interface CertificateFacts {
  readonly caVersion: number;
  readonly namespace?: string;
  /** Left out when keyturn puts it into no cluster, as in development mode. */
  readonly served?: Served;
}
