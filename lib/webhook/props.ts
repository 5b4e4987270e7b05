import type { ITerraformDependable, TerraformProvider } from "cdktf";
import type { PolicyRule } from "../kubernetes/rbac";
import type { CertificateOptions } from "../tls/props";

/** A Kubernetes label selector. */
export interface LabelSelector {
  /**
   * Labels that must have these values.
   * @default - none
   */
  readonly matchLabels?: Record<string, string>;
  /**
   * Further requirements.
   * @default - none
   */
  readonly matchExpressions?: {
    readonly key: string;
    readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
    readonly values?: string[];
  }[];
}

/** The requests that a hook is called for. */
export interface AdmissionRule {
  /** API groups; `""` is the core group. */
  readonly apiGroups: string[];
  /** API versions. */
  readonly apiVersions: string[];
  /** Resources and subresources. */
  readonly resources: string[];
  /** Operations. */
  readonly operations: ("CREATE" | "UPDATE" | "DELETE" | "CONNECT" | "*")[];
  /**
   * Which kind of resource.
   * @default "*"
   */
  readonly scope?: "Cluster" | "Namespaced" | "*";
}

/** How the API server calls. Set on a webhook it holds for all its hooks, unless one sets its own. */
export interface CallOptions {
  /**
   * What happens to a request when the webhook does not answer.
   * @default - "Fail", or what Pepr built; "Ignore" in development mode
   */
  readonly failurePolicy?: "Fail" | "Ignore";
  /**
   * How long the API server waits, from 1 to 30.
   * @default - 10, or what Pepr built
   */
  readonly timeoutSeconds?: number;
  /**
   * Narrows the calls to objects with these labels.
   * @default - every object
   */
  readonly objectSelector?: LabelSelector;
}

export interface Hook extends CallOptions {
  /** The URL path on the server. */
  readonly path: string;
  /** The requests that it is called for. */
  readonly rules: AdmissionRule[];
}

/** Where calls may come from: an address range, or pods. */
export interface TrafficSource {
  /**
   * An address range.
   * @default - none; give this or `namespace`
   */
  readonly cidr?: string;
  /**
   * The pods of a namespace.
   * @default - none; give this or `cidr`
   */
  readonly namespace?: string;
  /**
   * Narrows `namespace` to pods with these labels.
   * @default - every pod
   */
  readonly podLabels?: Record<string, string>;
}

/** The settings that `AdmissionWebhook` and `PeprModule` share. */
export interface WebhookOptions extends CertificateOptions, CallOptions {
  /**
   * Whether the namespace is created, and so deleted on destroy.
   * @default - true, except for `default` and `kube-*`
   */
  readonly createNamespace?: boolean;
  /**
   * Namespaces to skip, beside `kube-system`, `kube-node-lease`, and those of every webhook and
   * `ScopedAccess` in the stack.
   * @default - none
   */
  readonly ignoreNamespaces?: string[];
  /**
   * Narrows the NetworkPolicy. A managed control plane is in no namespace.
   * @default - any source
   */
  readonly allowFrom?: TrafficSource[];
  /**
   * The number of pods.
   * @default 2
   */
  readonly replicas?: number;
  /**
   * Environment variables. Plans show them, so they must hold no secret.
   * @default - none, beside what Pepr built
   */
  readonly env?: Record<string, string>;
  /**
   * Secrets in the namespace for pulling the image.
   * @default - none, beside what Pepr built
   */
  readonly imagePullSecrets?: string[];
  /**
   * A command to run before a pod is stopped, such as a sleep that lets its calls drain.
   * @default - none
   */
  readonly preStop?: string[];
  /**
   * Whether the webhook is registered only once its pods are ready.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * Development mode: register at this address, and deploy no workload.
   * @default - off
   */
  readonly dev?: { readonly host: string; readonly port: number };
}

/** What a webhook takes only as a construct. */
export interface WebhookPlacement {
  /**
   * Provider configurations to use.
   * @default - the stack's default ones
   */
  readonly providers?: {
    readonly kubernetes?: TerraformProvider;
    readonly tls?: TerraformProvider;
  };
  /**
   * What must exist first, such as nodes.
   * @default - nothing
   */
  readonly dependsOn?: ITerraformDependable[];
}

/** A server of your own. */
export interface ServerOptions {
  /**
   * The server's image.
   * @default - none; needed except in development mode
   */
  readonly image?: string;
  /**
   * The namespace of the pods.
   * @default - the webhook's name
   */
  readonly namespace?: string;
  /**
   * The port on which the server speaks HTTPS.
   * @default 8443
   */
  readonly port?: number;
  /**
   * The container's command.
   * @default - the image's
   */
  readonly command?: string[];
  /**
   * The container's arguments.
   * @default - the image's
   */
  readonly args?: string[];
  /**
   * The folder in which `tls.crt` and `tls.key` appear.
   * @default "/etc/webhook/tls"
   */
  readonly tlsMountPath?: string;
  /**
   * The URL path that probes ask for.
   * @default - they only open the port
   */
  readonly healthPath?: string;
  /**
   * The container's requests and limits.
   * @default - requests of 50m CPU and 64Mi
   */
  readonly resources?: {
    readonly requests?: Record<string, string>;
    readonly limits?: Record<string, string>;
  };
  /**
   * The server's rights in the whole cluster.
   * @default - none, and no token is mounted
   */
  readonly rbac?: PolicyRule[];
  /**
   * The mutating hooks.
   * @default - none; give these or `validating`
   */
  readonly mutating?: Hook[];
  /**
   * The validating hooks.
   * @default - none; give these or `mutating`
   */
  readonly validating?: Hook[];
}

export interface AdmissionWebhookProps extends WebhookOptions, ServerOptions, WebhookPlacement {
  /**
   * The name of the Service, the Deployment and the webhook configurations.
   * @default - the construct's id
   */
  readonly name?: string;
}
