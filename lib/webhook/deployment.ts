import type { TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";
import { expr, isToken, literals } from "../core/expression";
import { PlainResource } from "../core/plain-resource";
import { MANAGED_BY } from "../kubernetes/names";
import type { ServerOptions } from "./props";

const UNPRIVILEGED = { runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532 };

export interface SecretMount {
  readonly name: string;
  readonly secretName: string;
  readonly path: string;
}

export interface ContainerSpec extends Pick<
  ServerOptions,
  "command" | "args" | "healthPath" | "resources"
> {
  readonly name: string;
  readonly image: string;
  readonly imagePullPolicy?: string;
  readonly port: number;
  readonly env: Record<string, string>;
  readonly mounts: SecretMount[];
  readonly preStop?: string[];
  readonly writableRoot?: boolean;
}

export interface DeploymentSpec {
  readonly name: string;
  readonly namespace: string;
  readonly labels: Record<string, string>;
  /** For the Deployment alone, so a change rolls no pod. */
  readonly metadata?: { labels: Record<string, string>; annotations: Record<string, string> };
  /** Values whose change rolls the pods. */
  readonly checksums: Record<string, string>;
  readonly replicas: number;
  /** Never two at once, as for a watcher. */
  readonly singleton?: boolean;
  readonly accountName: string;
  readonly userIds?: typeof UNPRIVILEGED;
  readonly mountsToken: boolean;
  readonly imagePullSecrets: string[];
  readonly priorityClassName?: string;
  readonly gracePeriodSeconds?: number;
  readonly wait: boolean;
  readonly container: ContainerSpec;
}

/** Kubernetes expands `$(NAME)` and collapses `$$` in a container's arguments and environment. */
function verbatim(text: string): string {
  if (isToken(text)) return expr`replace(${text}, "$", "$$")`.toString();
  return text.replace(/\$+(?=\()|\${2,}/g, (dollars) => dollars.repeat(2));
}

function container(spec: ContainerSpec): object {
  const { port, healthPath } = spec;
  const probe = healthPath
    ? { http_get: { path: healthPath, port, scheme: "HTTPS" } }
    : { tcp_socket: { port } };
  return {
    name: spec.name,
    image: spec.image,
    image_pull_policy: spec.imagePullPolicy,
    command: spec.command?.map(verbatim),
    args: spec.args?.map(verbatim),
    env: Object.entries(spec.env)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => ({ name, value: verbatim(value) })),
    port: { container_port: port },
    resources: spec.resources,
    startup_probe: { ...probe, period_seconds: 2, failure_threshold: 60 },
    readiness_probe: { ...probe, period_seconds: 5 },
    liveness_probe: { ...probe, period_seconds: 10, timeout_seconds: 5 },
    lifecycle: spec.preStop && { pre_stop: { exec: { command: spec.preStop } } },
    volume_mount: spec.mounts.map(({ name, path }) => ({
      name,
      mount_path: path,
      read_only: true,
    })),
    security_context: {
      run_as_non_root: true,
      allow_privilege_escalation: false,
      read_only_root_filesystem: !spec.writableRoot,
      capabilities: { drop: ["ALL"] },
    },
  };
}

function pod(spec: DeploymentSpec): object {
  const { runAsUser, runAsGroup, fsGroup } = spec.userIds ?? UNPRIVILEGED;
  return {
    service_account_name: spec.accountName,
    automount_service_account_token: spec.mountsToken,
    enable_service_links: false,
    priority_class_name: spec.priorityClassName,
    termination_grace_period_seconds: spec.gracePeriodSeconds,
    image_pull_secrets: spec.imagePullSecrets.map((name) => ({ name })),
    security_context: {
      run_as_non_root: true,
      run_as_user: runAsUser,
      run_as_group: runAsGroup,
      fs_group: fsGroup,
      seccomp_profile: { type: "RuntimeDefault" },
    },
    topology_spread_constraint: {
      max_skew: 1,
      topology_key: "kubernetes.io/hostname",
      when_unsatisfiable: "ScheduleAnyway",
      label_selector: { match_labels: spec.labels },
    },
    container: container(spec.container),
    volume: spec.container.mounts.map(({ name, secretName }) => ({
      name,
      secret: { secret_name: secretName, default_mode: "0440" },
    })),
  };
}

/** A Deployment that meets the restricted Pod Security Standard. Its bindings take 30 ms to load. */
export class Deployment extends PlainResource<object> {
  constructor(scope: Construct, id: string, spec: DeploymentSpec, meta: TerraformMetaArguments) {
    const { name, namespace, labels, metadata } = spec;
    const rolling = { type: "RollingUpdate", rolling_update: { max_unavailable: 0, max_surge: 1 } };
    const args = {
      metadata: {
        name,
        namespace,
        labels: { ...metadata?.labels, ...labels, ...MANAGED_BY },
        annotations: metadata?.annotations,
      },
      wait_for_rollout: spec.wait,
      spec: {
        replicas: spec.replicas,
        selector: { match_labels: labels },
        strategy: spec.singleton ? { type: "Recreate" } : rolling,
        template: { metadata: { labels, annotations: spec.checksums }, spec: pod(spec) },
      },
    };
    // Undoing `kubectl rollout restart` would roll the pods again.
    const restartedAt =
      'spec[0].template[0].metadata[0].annotations["kubectl.kubernetes.io/restartedAt"]';
    const lifecycle = { ignoreChanges: [restartedAt] };
    super(scope, id, "kubernetes_deployment_v1", literals(args), { ...meta, lifecycle });
  }
}
