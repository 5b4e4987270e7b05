import { delimiter, resolve } from "node:path";
import type { ClusterSettings, EksSettings } from "../../stacks/config/cluster-schema";
import type { Route } from "./cluster";
import { plainSettings, withVariables } from "./kubernetes/provider-settings";
import type { ProviderSettings } from "./kubernetes/provider-settings";

/** How the administrator reaches a cluster. Making one reads no file and calls nobody. */
export type ClusterAccess =
  /** `cloud` is the way in that the kubeconfig takes the place of. */
  | {
      readonly kind: "kubeconfig";
      path: string;
      context: string;
      route: Route;
      cloud?: ClusterAccess;
    }
  | { readonly kind: "eks"; eks: EksSettings }
  | { readonly kind: "gke"; server: string; caData: string }
  | {
      readonly kind: "ovh";
      endpoint?: string;
      serviceName: string;
      kubeId: string | (() => Promise<string | undefined>);
    }
  /** Relative paths start at `dir`, where Terraform runs. */
  | { readonly kind: "provider"; settings: ProviderSettings; dir?: string }
  | { readonly kind: "unknown"; reason: string };

/** For a cluster of keyturn.yaml. `createdKubeId` gives the id of an OVH cluster that keyturn made. */
export function accessOfCluster(
  { kubeconfig, ovh, eks, gke }: ClusterSettings,
  createdKubeId: () => Promise<string | undefined>,
): ClusterAccess {
  if (kubeconfig) {
    const { path, context, server, caData, tlsServerName, insecure, proxyUrl } = kubeconfig;
    const route = { server, caData, tlsServerName, insecure, proxyUrl };
    const cloud = accessOfCluster({ ovh, eks, gke }, createdKubeId);
    return { kind: "kubeconfig", path, context, route, cloud };
  }
  if (ovh) {
    const { endpoint, serviceName, kubeId = createdKubeId } = ovh;
    return { kind: "ovh", endpoint, serviceName, kubeId };
  }
  if (eks) return { kind: "eks", eks };
  if (gke) return { kind: "gke", server: gke.endpoint, caData: gke.caData };
  return { kind: "unknown", reason: "the cluster has no ovh, eks, gke or kubeconfig; add one" };
}

/** For a Kubernetes provider's block in cdk.tf.json, or a Helm provider's `kubernetes`. */
export function accessOfProvider(
  block: Record<string, unknown> | undefined,
  stackDir: string,
  env: NodeJS.ProcessEnv,
): ClusterAccess {
  const { plain, computed } = plainSettings(block);
  const settings = withVariables(plain, env);
  if (computed.length === 0 && (settings.host || settings.config_paths?.length)) {
    return { kind: "provider", settings, dir: stackDir };
  }
  const paths = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  if (paths.length > 0) {
    const config_paths = paths.map((path) => resolve(path));
    return {
      kind: "provider",
      settings: { config_paths, config_context: settings.config_context },
    };
  }
  const problem = computed.length
    ? `only Terraform can work out the provider's ${computed.join(", ")}`
    : "the provider names no cluster";
  return { kind: "unknown", reason: `${problem}; set KUBECONFIG to a kubeconfig for the cluster` };
}
