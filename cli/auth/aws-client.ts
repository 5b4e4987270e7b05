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
  // Otherwise it is printed at every kubectl call on Node 20.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const proxy = (await import("proxy-from-env")).getProxyForUrl(`https://${stsHost(region)}`);
  const requestHandler = {
    connectionTimeout: 3000,
    requestTimeout: 5000,
    throwOnRequestTimeout: true,
    httpsAgent: proxy ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy) : undefined,
  };
  return { region, profile, maxAttempts: 2, requestHandler };
}
