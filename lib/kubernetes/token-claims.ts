export interface TokenClaims {
  /** `system:serviceaccount:<namespace>:<name>`. */
  readonly sub?: string;
  readonly iat?: number;
  readonly exp?: number;
  /** The account's uid. A new account of the same name has another. */
  readonly uid?: string;
  /** The Secret of a token that never expires. The token dies with it. */
  readonly secret?: string;
}

interface Payload extends TokenClaims {
  readonly "kubernetes.io"?: { serviceaccount?: { uid?: string } };
  readonly "kubernetes.io/serviceaccount/service-account.uid"?: string;
  readonly "kubernetes.io/serviceaccount/secret.name"?: string;
}

/** What a ServiceAccount's token says of itself, unchecked. Any other text says nothing. */
export function claimsOf(token = ""): TokenClaims {
  try {
    const text = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
    const payload = JSON.parse(text) as Payload;
    const uid =
      payload["kubernetes.io"]?.serviceaccount?.uid ??
      payload["kubernetes.io/serviceaccount/service-account.uid"];
    const secret = payload["kubernetes.io/serviceaccount/secret.name"];
    return { sub: payload.sub, iat: payload.iat, exp: payload.exp, uid, secret };
  } catch {
    return {};
  }
}

export function subjectOf(namespace: string, accountName: string): string {
  return `system:serviceaccount:${namespace}:${accountName}`;
}
