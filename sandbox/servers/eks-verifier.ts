import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";

const PREFIX = "k8s-aws-v1.";
const STS_HOST = /^sts\.([a-z0-9-]+)\.amazonaws\.com$/;
const SIGNING_KEYS = ["algorithm", "credential", "date", "expires", "security-token", "signature"];
const ALLOWED_KEYS = ["action", "version", "x-amz-signedheaders"].concat(
  SIGNING_KEYS.map((key) => `x-amz-${key}`),
);

export type SecretLookup = (accessKeyId: string) => Promise<string | undefined>;

function demand(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Error(fault);
}

/**
 * Checks a token by the rules of aws-iam-authenticator, and returns its access key's id. In place of
 * STS it recomputes the signature, with another library than the one that made it.
 */
export async function verifyEksToken(
  token: string,
  clusterName: string,
  secretOf: SecretLookup,
): Promise<string> {
  demand(token.length <= 4096, "too long");
  demand(token.startsWith(PREFIX) && /^[\w-]+$/.test(token.slice(PREFIX.length)), "not a token");
  const raw = Buffer.from(token.slice(PREFIX.length), "base64url").toString();
  const { host, searchParams } = new URL(raw);
  demand(STS_HOST.test(host) && raw.startsWith(`https://${host}/?`), "not a URL of STS");

  const keys = [...searchParams.keys()].map((key) => key.toLowerCase());
  demand(new Set(keys).size === keys.length, "a repeated parameter");
  demand(
    keys.every((key) => ALLOWED_KEYS.includes(key)),
    "an unknown parameter",
  );
  const query = Object.fromEntries(searchParams);
  demand(query.Action === "GetCallerIdentity", "another action");
  demand(query["X-Amz-SignedHeaders"]?.split(";").includes("x-k8s-aws-id"), "no cluster is signed");
  const expires = query["X-Amz-Expires"] ?? "";
  demand(/^\d+$/.test(expires) && Number(expires) <= 900, "a bad X-Amz-Expires");
  const date = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;
  const signingDate = new Date(query["X-Amz-Date"]?.replace(date, "$1-$2-$3T$4:$5:$6Z") ?? "");
  demand(Date.now() - signingDate.getTime() <= 15 * 60_000, "too old");

  const accessKeyId = query["X-Amz-Credential"]?.split("/")[0] ?? "";
  const secretAccessKey = await secretOf(accessKeyId);
  demand(secretAccessKey, "an unknown key");
  const signed = await new SignatureV4({
    service: "sts",
    region: STS_HOST.exec(host)?.[1] ?? "",
    credentials: { accessKeyId, secretAccessKey, sessionToken: query["X-Amz-Security-Token"] },
    sha256: Hash.bind(null, "sha256"),
  }).presign(
    {
      method: "GET",
      protocol: "https:",
      hostname: host,
      path: "/",
      query: { Action: query.Action, Version: query.Version ?? "" },
      headers: { host, "x-k8s-aws-id": clusterName },
    },
    { signingDate, expiresIn: Number(expires) },
  );
  demand(signed.query?.["X-Amz-Signature"] === query["X-Amz-Signature"], "a wrong signature");
  return accessKeyId;
}
