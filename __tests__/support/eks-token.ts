/** What an ExecCredential's EKS token says. */
export function readToken(stdout) {
  const { token, expirationTimestamp } = JSON.parse(stdout).status;
  const url = new URL(Buffer.from(token.replace("k8s-aws-v1.", ""), "base64url").toString());
  const query = Object.fromEntries(url.searchParams);
  const [key, , region] = query["X-Amz-Credential"].split("/");
  const secondsLeft = (Date.parse(expirationTimestamp) - Date.now()) / 1000;
  return { token, host: url.host, query, key, region, secondsLeft };
}
