import { readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { loadYaml } from "#client-node";

export interface Cluster {
  server?: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface Exec {
  apiVersion: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
  "auth-provider"?: { name: string; config?: Record<string, string> };
  exec?: Exec;
}

export interface Kubeconfig {
  readonly current?: string;
  readonly contexts: { name: string; context?: { cluster?: string; user?: string } }[];
  readonly clusters: { name: string; cluster?: Cluster }[];
  readonly users: { name: string; user?: User }[];
}

/** `source` names the text in errors. The parser's own message would quote it. */
export function parseKubeconfig(text: string, source: string): Kubeconfig {
  let file: Record<string, unknown>;
  try {
    file = (loadYaml(text, { json: true }) ?? {}) as typeof file;
  } catch (error) {
    const line = ((error as { mark?: { line: number } }).mark?.line ?? 0) + 1;
    // eslint-disable-next-line preserve-caught-error -- it may hold a key
    throw new Error(`${source} is not valid YAML; correct it near line ${line}`);
  }
  const list = <T>(value: unknown): T[] =>
    (Array.isArray(value) ? (value as T[]) : []).filter(Boolean);
  return {
    current: file["current-context"] as string | undefined,
    contexts: list(file.contexts),
    clusters: list(file.clusters),
    users: list(file.users),
  };
}

/** With its paths made absolute, since each is relative to the file that holds it. */
export function readKubeconfig(path: string): Kubeconfig {
  const file = parseKubeconfig(readFileSync(path, "utf8"), path);
  const anchor = <K extends string>(
    entry: Partial<Record<K, string>> | undefined,
    key: K,
  ): void => {
    if (entry?.[key]) entry[key] = resolve(dirname(path), String(entry[key]));
  };
  for (const { cluster } of file.clusters) anchor(cluster, "certificate-authority");
  for (const { user } of file.users) {
    for (const key of ["client-certificate", "client-key", "tokenFile"] as const) anchor(user, key);
    // A bare name is looked up on the PATH.
    if (String(user?.exec?.command).includes(sep)) anchor(user?.exec, "command");
  }
  return file;
}
