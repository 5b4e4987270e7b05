import type {
  DnsValidatedCertificateProps,
  LoadBalancerOptions,
  OvhClusterProps,
  PeprOptions,
  ScopedAccessProps,
  ServerOptions,
  ValidationZone,
  WebhookOptions,
} from "../../lib";
import type { KeysOfOnlyOne, None } from "../../lib/core/same-keys";
import type { AwsIdentity } from "./aws-identity";
import type { KubeconfigRef } from "./kubeconfig";
import type { Settings } from "./schema";

/** `keyturn.yaml` as a plain object. docs/reference.md describes each key. */

type InStack = "provider" | "providers" | "dependsOn";

export interface StateConfig {
  readonly s3?: AwsIdentity & {
    readonly bucket: string;
    readonly region: string;
    readonly prefix?: string;
    readonly kmsKeyId?: string;
    readonly endpoint?: string;
  };
  readonly postgres?: Record<string, never>;
  readonly http?: { readonly address: string; readonly locking?: "standard" | "gitlab" };
  readonly hcp?: {
    readonly organization: string;
    readonly hostname?: string;
    readonly project?: string;
  };
  readonly encryption?: boolean;
}

export type AccessConfig = Omit<
  ScopedAccessProps,
  InStack | "name" | "mount" | "server" | "caData"
> &
  Partial<Pick<ScopedAccessProps, "provider" | "server" | "caData">> & {
    readonly rotations?: Record<string, number>;
  };

export type WebhookConfig =
  (WebhookOptions & ServerOptions) | (PeprOptions & { readonly pepr: string });

export interface ClusterConfig {
  readonly ovh?: Omit<OvhClusterProps, InStack> & { readonly endpoint?: string };
  readonly eks?: AwsIdentity & { readonly name: string; readonly region: string };
  readonly gke?: { readonly endpoint: string; readonly caData: string };
  readonly kubeconfig?: { readonly path: string; readonly context?: string };
  readonly access?: AccessConfig;
  readonly loadBalancerController?: LoadBalancerOptions;
  readonly webhooks?: Record<string, WebhookConfig>;
}

export interface KeyturnConfig {
  readonly name: string;
  readonly state?: StateConfig;
  readonly vault?: {
    readonly address?: string;
    readonly namespace?: string;
    readonly mount?: string;
  };
  readonly clusters?: Record<string, ClusterConfig>;
  readonly zones?: Record<string, AwsIdentity & Omit<ValidationZone, InStack>>;
  readonly certificates?: Record<
    string,
    AwsIdentity & Omit<DnsValidatedCertificateProps, InStack | "zones">
  >;
  readonly rotations?: Record<string, Record<string, Record<string, number>>>;
}

/** Compiles only while this type and the file's schema have the same keys. The loader fills in a kubeconfig. */
export type MatchesSchema = None<
  Exclude<KeysOfOnlyOne<KeyturnConfig, Settings>, `.clusters.*.kubeconfig.${FromKubeconfig}`>
>;
type FromKubeconfig = Exclude<keyof KubeconfigRef, "path" | "context">;
