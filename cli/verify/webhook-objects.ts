import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import type { App } from "cdktf";
import { expr } from "../../lib/core/expression";
import type { ClusterStackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { Connection } from "../../stacks/connection";
import { KeyturnStack } from "../../stacks/keyturn-stack";
import { StackRun } from "../terraform/stack-run";

export type ConfigurationKind = "Mutating" | "Validating";

/** Where a webhook's certificate should be in the cluster. */
export interface WebhookNames {
  readonly name: string;
  readonly namespace: string;
  readonly service: string;
  readonly secret: string;
  readonly configuration: string;
  /** The configurations that must exist. */
  readonly kinds: ConfigurationKind[];
}

export interface WebhookObjects {
  readonly secret: { "tls.crt"?: string; "tls.key"?: string } | null;
  /** The hooks of each kind, or null where the configuration is missing. */
  readonly hooks: Record<ConfigurationKind, { clientConfig: { caBundle?: string } }[] | null>;
}

function lookups(
  app: App,
  project: Project,
  ref: ClusterStackRef,
  webhooks: WebhookNames[],
): KeyturnStack {
  const stack = new KeyturnStack(app, ref.name, project, true);
  new Connection(stack, ref).addKubernetesProvider();
  const objects = webhooks.map(({ name, namespace, secret, configuration }) => {
    const hooksOf = (kind: ConfigurationKind): unknown => {
      const found = new DataKubernetesResources(stack, `${kind}-${name}`, {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: `${kind}WebhookConfiguration`,
        fieldSelector: `metadata.name=${configuration}`,
      });
      return expr`try(${found}.objects[0].webhooks, null)`;
    };
    const pair = new DataKubernetesSecretV1(stack, `Secret-${name}`, {
      metadata: { name: secret, namespace },
    });
    const hooks = { Mutating: hooksOf("Mutating"), Validating: hooksOf("Validating") };
    return { secret: expr`${pair}.data`, hooks };
  });
  stack.addOverride("output.objects", { value: expr`${objects}`, sensitive: true });
  return stack;
}

/** Reads them with a plan of data sources, which connects exactly as the stack itself does. */
export function readWebhookObjects(
  project: Project,
  ref: ClusterStackRef,
  webhooks: WebhookNames[],
): Promise<WebhookObjects[]> {
  return StackRun.with(
    project,
    (app) => lookups(app, project, ref, webhooks),
    async (run) => {
      return (await run.inspect({})).output_changes?.objects?.after as WebhookObjects[];
    },
  );
}
