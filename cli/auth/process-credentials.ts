import type { AwsSession } from "./aws-credentials";

/** Credentials as the aws CLI and the SDKs read them from a `credential_process`. */
export function processCredentials({ credentials }: AwsSession): string {
  return JSON.stringify({
    Version: 1,
    AccessKeyId: credentials.accessKeyId,
    SecretAccessKey: credentials.secretAccessKey,
    SessionToken: credentials.sessionToken,
    Expiration: credentials.expiration,
  });
}
