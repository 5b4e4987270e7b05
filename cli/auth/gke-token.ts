import type { BearerToken } from "./exec-credential";

/** Without the email scope, GKE knows a service account only by number, and RBAC does not match. */
const SCOPES = ["cloud-platform", "userinfo.email"].map(
  (scope) => `https://www.googleapis.com/auth/${scope}`,
);

/** An access token from Application Default Credentials. */
export async function gkeToken(): Promise<BearerToken> {
  const { GoogleAuth } = await import("google-auth-library");
  try {
    const client = await new GoogleAuth({
      scopes: SCOPES,
      // Any id stops the library from running gcloud and asking the metadata server for one.
      projectId: "unused",
      clientOptions: { transporterOptions: { timeout: 5000 } },
    }).getClient();
    const { token } = await client.getAccessToken();
    const validUntil = client.credentials.expiry_date;
    if (!token || !validUntil) throw new Error("the answer has no token, or no expiry");
    return { token, validUntil };
  } catch (error) {
    // A JSON parser's message quotes the file, which holds a key.
    const reason = (error as Error).message.replace(/(Unexpected|Expected).*JSON.*/s, "not JSON");
    throw new Error(
      `Google gave no token (${reason}); set GOOGLE_APPLICATION_CREDENTIALS, or run "gcloud auth application-default login"`,
      { cause: error },
    );
  }
}
