import { loadSharedConfigFiles } from "@smithy/core/config";
import type { AwsIdentityOptions } from "./arguments";

type Section = Record<string, string | undefined>;

/** The profile that the aws CLI would use, with its section in each of the two files. */
export interface Profile {
  readonly name: string;
  /** How it was chosen. A flag also sets aside the credentials in the environment. */
  readonly namedBy?: "flag" | "environment";
  readonly config: Section;
  readonly credentials: Section;
  readonly merged: Section;
}

function givenRegion(flag: string | undefined): string | undefined {
  return flag || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
}

export async function loadProfile({ profile: flag, region }: AwsIdentityOptions): Promise<Profile> {
  const named = flag ?? (process.env.AWS_PROFILE || process.env.AWS_DEFAULT_PROFILE || undefined);
  const name = named ?? "default";
  // Then the files could not change the outcome.
  if (!named && process.env.AWS_ACCESS_KEY_ID && givenRegion(region)) {
    return { name, config: {}, credentials: {}, merged: {} };
  }
  const files = await loadSharedConfigFiles();
  const [config, credentials] = [files.configFile[name], files.credentialsFile[name]];
  if (named && !config && !credentials) {
    throw new Error(`there is no AWS profile "${name}"; correct the name, or add the profile`);
  }
  return {
    name,
    namedBy: named === undefined ? undefined : flag ? "flag" : "environment",
    config: config ?? {},
    credentials: credentials ?? {},
    merged: { ...config, ...credentials },
  };
}

export function instanceMetadataAllowed(): boolean {
  return process.env.AWS_EC2_METADATA_DISABLED?.toLowerCase() !== "true";
}

async function instanceRegion(): Promise<string | undefined> {
  if (!instanceMetadataAllowed()) return undefined;
  const { MetadataService } = await import("@aws-sdk/ec2-metadata-service");
  return new MetadataService({ httpOptions: { timeout: 1000 }, retries: 0 })
    .request("latest/meta-data/placement/region", {})
    .catch(() => undefined);
}

/** In the aws CLI's order. Where that would go to global STS, this takes its regional twin. */
export async function resolveRegion(flag: string | undefined, profile: Profile): Promise<string> {
  const region = givenRegion(flag) || profile.merged.region || (await instanceRegion());
  if (!region || region === "aws-global") return "us-east-1";
  if (/^[a-z0-9-]+$/.test(region)) return region;
  throw new Error(`"${region}" is not an AWS region; write it like eu-west-1`);
}
