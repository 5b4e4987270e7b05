import { join } from "node:path";
import { shortHash } from "../../lib/core/names";
import type { Project } from "../config/project";
import { privateFolder } from "../folders";
import type { StateSettings } from "./schema";

/** One stack's state, as the arguments of one of Terraform's backends. */
export interface StateLocation {
  readonly type: "local" | "s3" | "pg" | "http" | "cloud";
  readonly config: Record<string, unknown>;
  readonly encrypted: boolean;
  /** The place in words. Two locations with the same place hold the same state. */
  readonly place: string;
}

type Backend = Omit<StateLocation, "encrypted">;

function s3Backend(s3: NonNullable<StateSettings["s3"]>, parts: string[]): Backend {
  const { bucket, region, endpoint, profile, roleArn, accountId } = s3;
  const key = `${[s3.prefix ?? [], parts].flat().join("/")}.tfstate`;
  const notAws = endpoint && {
    endpoints: { s3: endpoint },
    use_path_style: true,
    skip_credentials_validation: true,
    skip_region_validation: true,
    skip_requesting_account_id: true,
    skip_s3_checksum: true,
  };
  const config = {
    ...{ bucket, key, region, profile },
    encrypt: true,
    use_lockfile: true,
    kms_key_id: s3.kmsKeyId,
    assume_role: roleArn && { role_arn: roleArn },
    allowed_account_ids: accountId && [accountId],
    ...notAws,
  };
  return { type: "s3", config, place: `${endpoint ?? "s3:/"}/${bucket}/${key}` };
}

function httpBackend(http: NonNullable<StateSettings["http"]>, name: string): Backend {
  const address = `${http.address.replace(/\/$/, "")}/${name}`;
  const gitlab = http.locking === "gitlab";
  const lock = gitlab ? `${address}/lock` : address;
  const methods = gitlab && { lock_method: "POST", unlock_method: "DELETE" };
  const config = { address, lock_address: lock, unlock_address: lock, ...methods };
  return { type: "http", config, place: address };
}

/** The parts as one name of letters, digits and hyphens, with a hash wherever that would lose something. */
function flatName(parts: string[], max: number): string {
  const joined = parts.join("--");
  if (joined.length <= max && parts.every((part) => /^[a-z0-9]+(-[a-z0-9]+)*$/.test(part))) {
    return joined;
  }
  const stem = joined.toLowerCase().replace(/[^a-z0-9]/g, "-");
  return `${stem.slice(0, max - 11)}-${shortHash(parts.join("/"))}`;
}

function backendOf(project: Project, stack: string): Backend {
  const { s3, postgres, http, hcp } = project.settings.state;
  const parts = [project.settings.name, project.id ?? [], stack].flat();
  if (s3) return s3Backend(s3, parts);
  if (http) return httpBackend(http, flatName(parts, 200));
  if (postgres) {
    const schema = flatName(["keyturn", ...parts], 63).replaceAll("-", "_");
    return {
      type: "pg",
      config: { schema_name: schema },
      place: `the PostgreSQL schema ${schema}`,
    };
  }
  if (hcp) {
    const { hostname, organization } = hcp;
    const workspaces = { name: flatName(parts, 90), project: hcp.project };
    const place = `${hostname}/${organization}/${workspaces.name}`;
    return { type: "cloud", config: { hostname, organization, workspaces }, place };
  }
  const path = join(privateFolder(project, "state"), `${stack}.tfstate`);
  return { type: "local", config: { path }, place: path };
}

export function stateLocation(project: Project, stack: string): StateLocation {
  return { ...backendOf(project, stack), encrypted: project.settings.state.encryption };
}

export function describeLocation({ place, encrypted }: StateLocation): string {
  return encrypted ? `${place} (encrypted)` : place;
}
