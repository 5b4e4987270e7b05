/** The objects through which a certificate reaches its server and the API server. */
export interface WebhookObjectNames {
  readonly service: string;
  readonly secret: string;
  readonly configuration: string;
}

/** Those of a webhook that keyturn deploys itself. */
export function objectNames(name: string): WebhookObjectNames {
  return { service: name, secret: `${name}-tls`, configuration: name };
}
