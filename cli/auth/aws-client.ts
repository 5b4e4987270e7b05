import { partition } from "@aws-sdk/core/client";

export function stsHost(region: string): string {
  return `sts.${region}.${partition(region).dnsSuffix}`;
}

export interface AwsClientConfig {
  readonly region: string;
  readonly profile?: string;
  readonly maxAttempts: number;
  readonly requestHandler: object;
}

/** Settings for SDK clients: give up well within kubectl's patience, and heed `HTTPS_PROXY`. */
export async function awsClientConfig(region: string, profile?: string): Promise<AwsClientConfig> {
  const proxy = (await import("proxy-from-env")).getProxyForUrl(`https://${stsHost(region)}`);
  const requestHandler = {
    connectionTimeout: 3000,
    requestTimeout: 5000,
    throwOnRequestTimeout: true,
    httpsAgent: proxy ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy) : undefined,
  };
  return { region, profile, maxAttempts: 2, requestHandler };
}
