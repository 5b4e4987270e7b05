import { fromEnv } from "@aws-sdk/credential-provider-env";
import type * as Providers from "@aws-sdk/credential-providers";
import type { AwsIdentityOptions } from "./arguments";
import { awsClientConfig } from "./aws-client";
import type { AwsClientConfig } from "./aws-client";
import { instanceMetadataAllowed, loadProfile, resolveRegion } from "./aws-profile";
import type { Profile } from "./aws-profile";

export type Credentials = Awaited<ReturnType<ReturnType<typeof fromEnv>>>;

export interface AwsSession {
  readonly credentials: Credentials;
  readonly region: string;
}

type UseSdk = (sdk: typeof Providers, clientConfig: AwsClientConfig) => () => Promise<Credentials>;

/** Loads the SDK's other providers, which takes longer than all the rest, and names a failure. */
async function throughSdk(failure: string, region: string, use: UseSdk): Promise<Credentials> {
  const clientConfig = await awsClientConfig(region);
  try {
    return await use(await import("@aws-sdk/credential-providers"), clientConfig)();
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Error(`${failure} (${message || code})`, { cause: error });
  }
}

async function askForMfaCode(device: string): Promise<string> {
  if (!process.stdin.isTTY) throw new Error(`${device} needs an MFA code, so run it in a terminal`);
  const { createInterface } = await import("node:readline/promises");
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  return prompt.question(`MFA code for ${device}: `).finally(() => prompt.close());
}

function keysIn(section: Profile["config"]): Credentials | undefined {
  const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey } = section;
  if (!accessKeyId) return undefined;
  if (!secretAccessKey) throw new Error("the profile has no aws_secret_access_key; add it");
  return { accessKeyId, secretAccessKey, sessionToken: section.aws_session_token };
}

/**
 * Picks one source, in the aws CLI's order. The SDK's default chain has another order, and moves on
 * to a different identity when a source fails.
 */
async function baseCredentials(profile: Profile, region: string): Promise<Credentials> {
  const { env } = process;
  const { name, namedBy, merged } = profile;
  const heedsEnvironment = namedBy !== "flag";
  const failed = `the AWS profile "${name}" gave no credentials; check it, or sign in again`;
  const fromProfile = (kind: "fromIni" | "fromSSO" | "fromProcess"): Promise<Credentials> =>
    throughSdk(failed, region, (sdk, clientConfig) =>
      sdk[kind]({ profile: name, clientConfig, mfaCodeProvider: askForMfaCode }),
    );

  if (heedsEnvironment && env.AWS_ACCESS_KEY_ID) {
    if (env.AWS_SECRET_ACCESS_KEY) return fromEnv()();
    throw new Error("AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY; set both, or neither");
  }
  if (merged.role_arn && !merged.web_identity_token_file) return fromProfile("fromIni");
  if (heedsEnvironment && env.AWS_WEB_IDENTITY_TOKEN_FILE) {
    const refused = "the web identity was refused; check AWS_ROLE_ARN and the role's trust policy";
    return throughSdk(refused, region, (sdk, clientConfig) => sdk.fromTokenFile({ clientConfig }));
  }
  if (merged.web_identity_token_file) return fromProfile("fromIni");
  if (merged.sso_account_id || merged.sso_role_name) return fromProfile("fromSSO");
  const stored = keysIn(profile.credentials);
  if (stored) return stored;
  if (merged.login_session) return fromProfile("fromIni");
  if (merged.credential_process) return fromProfile("fromProcess");
  const configured = keysIn(profile.config);
  if (configured) return configured;
  if (namedBy) throw new Error(`the AWS profile "${name}" has no credentials; add some to it`);

  const none =
    "no AWS credentials were found; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or use --profile";
  if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    return throughSdk(none, region, (sdk) => sdk.fromHttp({ maxRetries: 1 }));
  }
  if (!instanceMetadataAllowed()) throw new Error(none);
  return throughSdk(none, region, (sdk) => sdk.fromInstanceMetadata());
}

async function accountOf({ credentials, region }: AwsSession): Promise<string | undefined> {
  const { STS } = await import("@aws-sdk/client-sts");
  const sts = new STS({ ...(await awsClientConfig(region)), credentials });
  return (await sts.getCallerIdentity()).Account;
}

/** The identity and region that the aws CLI would use with the same options and environment. */
export async function awsSession(options: AwsIdentityOptions): Promise<AwsSession> {
  const { roleArn, accountId } = options;
  const profile = await loadProfile(options);
  const region = await resolveRegion(options.region, profile);
  let credentials = await baseCredentials(profile, region);
  if (roleArn) {
    const params = {
      RoleArn: roleArn,
      RoleSessionName: options.sessionName ?? "EKSGetTokenAuth",
      ExternalId: options.externalId,
    };
    const masterCredentials = credentials;
    const refused = `${roleArn} could not be assumed; check its trust policy, and that STS is reachable`;
    credentials = await throughSdk(refused, region, (sdk, clientConfig) =>
      sdk.fromTemporaryCredentials({ masterCredentials, params, clientConfig }),
    );
  }
  const actual =
    accountId && (roleArn?.split(":")[4] ?? (await accountOf({ credentials, region })));
  if (actual !== accountId) {
    throw new Error(`the credentials are for the account ${actual}; sign in to ${accountId}`);
  }
  return { credentials, region };
}
