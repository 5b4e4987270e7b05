import { eksExec, gkeExec } from "../../../stacks/auth-plugin";
import type { ExecConfig } from "../../../stacks/auth-plugin";
import type { EksSettings } from "../../../stacks/config/cluster-schema";
import { Aws } from "../aws";
import type { ClusterAccess } from "../cluster-access";
import { Unreachable } from "../json-api";
import { Ovh } from "../ovh";
import type { JsonApi } from "../json-api";
import { contextOf, selectContext } from "./context";
import type { Context, Kubeconfigs } from "./context";
import { parseKubeconfig } from "./kubeconfig-file";
import { withVariables } from "./provider-settings";
import type { ProviderSettings } from "./provider-settings";

/** What the clients of a fleet can share, so that each file is parsed and each role assumed once. */
export interface Shared {
  readonly vaults?: Map<string, JsonApi>;
  readonly kubeconfigs?: Kubeconfigs;
  readonly aws?: Aws;
}

const pem = (base64 = ""): string => Buffer.from(base64, "base64").toString();

function throughPlugin(
  host: string,
  caData: string | undefined,
  plugin: ExecConfig,
): ProviderSettings {
  const { apiVersion: api_version, command, args } = plugin;
  return { host, cluster_ca_certificate: pem(caData), exec: { api_version, command, args } };
}

async function findEks(eks: EksSettings, aws: Aws): Promise<ProviderSettings> {
  const cluster = await aws.describeCluster(eks);
  if (!cluster?.endpoint) {
    throw new Unreachable(
      `EKS has no running cluster ${eks.name} in ${eks.region}; check the name`,
    );
  }
  return throughPlugin(cluster.endpoint, cluster.certificateAuthority?.data, eksExec(eks));
}

async function findOvh(
  { endpoint, serviceName, kubeId }: Extract<ClusterAccess, { kind: "ovh" }>,
  env: NodeJS.ProcessEnv,
): Promise<ProviderSettings> {
  const id = typeof kubeId === "string" ? kubeId : await kubeId();
  if (!id) throw new Error("the OVH cluster does not exist yet; deploy its cluster stack first");
  const source = `OVH's kubeconfig for ${id}`;
  const text = await new Ovh(endpoint, env).kubeconfig(serviceName, id);
  const { cluster, user } = selectContext([parseKubeconfig(text, source)], source);
  // Only what the stack takes from it, so that a server's answer can never name a program to run.
  return {
    host: cluster.server,
    cluster_ca_certificate: pem(cluster["certificate-authority-data"]),
    client_certificate: pem(user["client-certificate-data"]),
    client_key: pem(user["client-key-data"]),
  };
}

/** The settings that stacks/connection.ts gives the provider, with the lookups done here. */
async function settingsOf(
  access: Exclude<ClusterAccess, { kind: "provider" }>,
  env: NodeJS.ProcessEnv,
  aws?: Aws,
): Promise<ProviderSettings> {
  switch (access.kind) {
    case "kubeconfig":
      return { config_path: access.path, config_context: access.context };
    case "eks":
      return findEks(access.eks, aws ?? new Aws(env));
    case "gke":
      return throughPlugin(access.server, access.caData, gkeExec());
    case "ovh":
      return findOvh(access, env);
    case "unknown":
      throw new Error(access.reason);
  }
}

/** Finds the API server and the administrator, asking the cloud where that is needed. */
export async function locate(
  access: ClusterAccess,
  env: NodeJS.ProcessEnv,
  { kubeconfigs, aws }: Shared,
): Promise<Context> {
  if (access.kind === "provider") return contextOf(access, env, kubeconfigs);
  const settings = withVariables(await settingsOf(access, env, aws), env);
  return contextOf({ settings }, env, kubeconfigs);
}
