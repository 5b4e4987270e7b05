import { sign } from "aws4";
import { stsHost } from "./aws-client";
import type { AwsSession } from "./aws-credentials";
import type { BearerToken } from "./exec-credential";

/** From the signing, whatever X-Amz-Expires says. */
const LIFETIME_MS = 15 * 60_000;

/** A presigned call of GetCallerIdentity, which the cluster replays to learn who signed it. */
export function eksToken(clusterName: string, { credentials, region }: AwsSession): BearerToken {
  const now = Date.now();
  const date = new Date(now).toISOString().replace(/[-:]|\.\d+/g, "");
  const host = stsHost(region);
  const { path } = sign(
    {
      host,
      region,
      service: "sts",
      path: `/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60&X-Amz-Date=${date}`,
      headers: { "x-k8s-aws-id": clusterName },
      signQuery: true,
    },
    credentials,
  );
  return {
    token: `k8s-aws-v1.${Buffer.from(`https://${host}${path}`).toString("base64url")}`,
    validUntil: Math.min(now + LIFETIME_MS, credentials.expiration?.getTime() ?? Infinity),
  };
}
