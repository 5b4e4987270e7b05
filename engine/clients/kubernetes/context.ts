import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Route } from "../cluster";
import { readKubeconfig } from "./kubeconfig-file";
import type { Cluster, Kubeconfig, User } from "./kubeconfig-file";
import type { ProviderSettings } from "./provider-settings";

/** One cluster, and who to be there. */
export interface Context {
  readonly cluster: Cluster;
  readonly user: User;
  /** Where an exec plugin runs. */
  readonly dir?: string;
}

/** Kubeconfigs that have been parsed, by path. */
export type Kubeconfigs = Map<string, Kubeconfig>;

const base64 = (pem?: string): string | undefined => pem && Buffer.from(pem).toString("base64");

function given<T extends object>(values: T): Partial<T> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value)) as Partial<T>;
}

/** Where several files use one name, the first wins. */
export function selectContext(
  files: Kubeconfig[],
  source: string,
  settings: ProviderSettings = {},
): Context {
  const find = <T extends { name: string }>(entries: T[], name?: string): T | undefined =>
    entries.find((entry) => String(entry.name) === String(name));
  const name = settings.config_context || files.map(({ current }) => current).find(Boolean);
  const context = find(
    files.flatMap(({ contexts }) => contexts),
    name,
  )?.context;
  if (name && !context) throw new Error(`${source} has no context "${name}"; correct the name`);
  const clusterName = settings.config_context_cluster || context?.cluster;
  const userName = settings.config_context_auth_info || context?.user;
  const cluster = find(
    files.flatMap(({ clusters }) => clusters),
    clusterName,
  )?.cluster;
  if (!cluster?.server && !settings.host) {
    const missing = name ? `server for the context "${name}"` : "current context";
    throw new Error(`${source} has no ${missing}; add one`);
  }
  const user = find(
    files.flatMap(({ users }) => users),
    userName,
  )?.user;
  return { cluster: cluster ?? {}, user: user ?? {} };
}

function overrideCluster(cluster: Cluster, settings: ProviderSettings): Cluster {
  const { host, tls_server_name, cluster_ca_certificate: ca, client_certificate } = settings;
  const insecure = /^(1|t|true)$/i.test(settings.insecure ?? "");
  const scheme = (ca || client_certificate) && !insecure ? "https" : "http";
  return {
    ...cluster,
    ...(host && { server: host.includes("://") ? host : `${scheme}://${host}` }),
    ...((host || tls_server_name) && { "tls-server-name": tls_server_name }),
    ...((insecure || ca) && {
      "insecure-skip-tls-verify": insecure,
      "certificate-authority": undefined,
      "certificate-authority-data": base64(ca),
    }),
    // The one setting that the provider takes as a default only.
    "proxy-url": cluster["proxy-url"] || settings.proxy_url,
  };
}

function overrideUser(user: User, settings: ProviderSettings): User {
  const { token, username, password, exec } = settings;
  const overrides = {
    ...{ token, username, password },
    "client-certificate-data": base64(settings.client_certificate),
    "client-key-data": base64(settings.client_key),
    exec: exec && {
      apiVersion: exec.api_version,
      command: exec.command,
      args: exec.args,
      env: Object.entries(exec.env ?? {}).map(([name, value]) => ({ name, value })),
    },
  };
  return { ...user, ...given(overrides) };
}

/** The kubeconfigs' context with the provider's own settings laid over it, as client-go does. */
export function contextOf(
  { settings, dir }: { settings: ProviderSettings; dir?: string },
  env: NodeJS.ProcessEnv,
  parsed: Kubeconfigs = new Map(),
): Context {
  const paths = (settings.config_paths ?? []).map((path) =>
    resolve(
      dir ?? "",
      path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()),
    ),
  );
  const files = paths
    .filter((path) => existsSync(path))
    .map((path) => {
      const file = parsed.get(path) ?? readKubeconfig(path);
      parsed.set(path, file);
      return file;
    });
  const source = paths.join(" or ");
  if (source && files.length === 0) throw new Error(`there is no ${source}; correct the path`);
  const { cluster, user } = source
    ? selectContext(files, source, settings)
    : { cluster: {}, user: {} };
  return { cluster: overrideCluster(cluster, settings), user: overrideUser(user, settings), dir };
}

export function routeOf({ cluster }: Context): Route {
  const caFile = cluster["certificate-authority"];
  return {
    server: String(cluster.server),
    caData: cluster["certificate-authority-data"] || (caFile && readFileSync(caFile, "base64")),
    tlsServerName: cluster["tls-server-name"],
    insecure: cluster["insecure-skip-tls-verify"] === true,
    proxyUrl: cluster["proxy-url"],
  };
}
