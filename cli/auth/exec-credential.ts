const GROUP = "client.authentication.k8s.io";
const VERSIONS = ["v1", "v1beta1", "v1alpha1"].map((version) => `${GROUP}/${version}`);
/** For clock skew and requests in flight: a client does not retry after a 401. */
const MARGIN_MS = 60_000;

export interface BearerToken {
  readonly token: string;
  /** When it, or the credentials behind it, stop working. In milliseconds since 1970. */
  readonly validUntil: number;
}

/** The version that the client asks for in `KUBERNETES_EXEC_INFO`. Old clients leave it out. */
export function requestedVersion(execInfo: string | undefined): string {
  const fallback = `${GROUP}/v1beta1`;
  if (!execInfo) return fallback;
  try {
    const { apiVersion } = JSON.parse(execInfo) as { apiVersion: string };
    if (VERSIONS.includes(apiVersion)) return apiVersion;
  } catch {
    // Told below, like an unknown version.
  }
  console.error("keyturn-auth: KUBERNETES_EXEC_INFO names no known version; answering in v1beta1");
  return fallback;
}

export function execCredential(apiVersion: string, { token, validUntil }: BearerToken): string {
  const left = validUntil - Date.now();
  if (!(left > 0)) throw new Error("the credentials have expired; sign in again");
  const expiry = new Date(validUntil - Math.min(MARGIN_MS, left / 2));
  const expirationTimestamp = expiry.toISOString().replace(/\.\d+/, "");
  return JSON.stringify({
    kind: "ExecCredential",
    apiVersion,
    spec: {},
    status: { expirationTimestamp, token },
  });
}
