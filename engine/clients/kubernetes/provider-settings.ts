import { delimiter } from "node:path";

/** Each setting that is one value, with the variable that the provider reads in its absence. */
const VARIABLES = {
  host: "KUBE_HOST",
  username: "KUBE_USER",
  password: "KUBE_PASSWORD",
  insecure: "KUBE_INSECURE",
  tls_server_name: "KUBE_TLS_SERVER_NAME",
  client_certificate: "KUBE_CLIENT_CERT_DATA",
  client_key: "KUBE_CLIENT_KEY_DATA",
  cluster_ca_certificate: "KUBE_CLUSTER_CA_CERT_DATA",
  config_path: "KUBE_CONFIG_PATH",
  config_context: "KUBE_CTX",
  config_context_auth_info: "KUBE_CTX_AUTH_INFO",
  config_context_cluster: "KUBE_CTX_CLUSTER",
  token: "KUBE_TOKEN",
  proxy_url: "KUBE_PROXY_URL",
};

const KEYS = [...Object.keys(VARIABLES), "config_paths", "exec"];

/** What Terraform's Kubernetes provider needs to connect, under its own names. */
export interface ProviderSettings extends Partial<Record<keyof typeof VARIABLES, string>> {
  readonly config_paths?: string[];
  readonly exec?: {
    readonly api_version: string;
    readonly command: string;
    readonly args?: string[];
    readonly env?: Record<string, string>;
  };
}

/** Separates a block's plain values from the names of those that hold an expression. */
export function plainSettings(block: Record<string, unknown> = {}): {
  plain: ProviderSettings;
  computed: string[];
} {
  const plain: Record<string, unknown> = {};
  const computed: string[] = [];
  for (const key of KEYS) {
    // A nested block comes alone or as a list of one.
    const value: unknown = key === "exec" ? [block[key]].flat()[0] : block[key];
    if (value === undefined || value === null) continue;
    const json = JSON.stringify(typeof value === "object" ? value : String(value));
    if (/(?<!\$)\$\{|(?<!%)%\{/.test(json)) computed.push(key);
    else plain[key] = JSON.parse(json.replace(/([$%])\1\{/g, "$1{"));
  }
  return { plain, computed };
}

/** Fills the gaps from the KUBE_ variables, and gathers the kubeconfigs in `config_paths`. */
export function withVariables(given: ProviderSettings, env: NodeJS.ProcessEnv): ProviderSettings {
  const defaults = Object.entries(VARIABLES).map(([key, name]) => [key, env[name]] as const);
  const { config_path, ...settings } = { ...Object.fromEntries(defaults), ...given };
  const listed = given.config_paths?.length
    ? given.config_paths
    : env.KUBE_CONFIG_PATHS?.split(delimiter).filter(Boolean);
  return { ...settings, config_paths: config_path ? [config_path] : listed };
}
