import { dirname, join } from "node:path";
import type { EksSettings } from "./config/cluster-schema";

export interface ExecConfig {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: string[];
}

export function programPath(name: "keyturn" | "keyturn-auth"): string {
  return join(dirname(require.resolve("keyturn/package.json")), "bin", `${name}.js`);
}

/** By full paths, since neither Node nor a checkout's programs need be on Terraform's PATH. */
export function authPlugin(args: string[]): ExecConfig {
  return {
    apiVersion: "client.authentication.k8s.io/v1",
    command: process.execPath,
    args: [programPath("keyturn-auth"), ...args],
  };
}

export function givenFlags(flags: Record<string, string | undefined>): string[] {
  return Object.entries(flags)
    .filter(([, value]) => value !== undefined)
    .map(([flag, value]) => `--${flag}=${value}`);
}

export function eksExec({ name, region, profile, roleArn, accountId }: EksSettings): ExecConfig {
  const flags = {
    "cluster-name": name,
    region,
    profile,
    "role-arn": roleArn,
    "account-id": accountId,
  };
  return authPlugin(["aws", ...givenFlags(flags)]);
}

export function gkeExec(): ExecConfig {
  return authPlugin(["gcp"]);
}
