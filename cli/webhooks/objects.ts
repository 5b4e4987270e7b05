import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import { DataKubernetesServiceV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-service-v1";
import type { App } from "cdktf";
import { expr } from "../../lib/core/expression";
import type { ClusterStackRef, StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { Connection } from "../../stacks/connection";
import { KeyturnStack } from "../../stacks/keyturn-stack";
import { StackRun } from "../terraform/stack-run";
import { webhookNamesOf } from "./names";
import type { ConfigurationKind, WebhookNames } from "./names";

export interface WebhookObjects {
  readonly secret: { "tls.crt"?: string; "tls.key"?: string } | null;
  readonly hasService: boolean;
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
  // One listing of each kind: the provider takes a third of a second for any such lookup.
  const listOf = (kind: ConfigurationKind): DataKubernetesResources =>
    new DataKubernetesResources(stack, kind, {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: `${kind}WebhookConfiguration`,
    });
  const lists = { Mutating: listOf("Mutating"), Validating: listOf("Validating") };
  const objects = webhooks.map(({ name, namespace, secret, service, configuration }) => {
    const hooksOf = (kind: ConfigurationKind): unknown =>
      expr`try([for o in ${lists[kind]}.objects : o.webhooks if o.metadata.name == ${configuration}][0], null)`;
    const pair = new DataKubernetesSecretV1(stack, `Secret-${name}`, {
      metadata: { name: secret, namespace },
    });
    const front = new DataKubernetesServiceV1(stack, `Service-${name}`, {
      metadata: { name: service, namespace },
    });
    const hasService = expr`try(length(${front}.spec), 0) > 0`;
    const hooks = { Mutating: hooksOf("Mutating"), Validating: hooksOf("Validating") };
    return [name, { secret: expr`${pair}.data`, hasService, hooks }];
  });
  stack.addOverride("output.objects", { value: expr`${objects}`, sensitive: true });
  return stack;
}

/**
 * What the cluster has of a stack's webhooks, by name. A plan of data sources reads it, which connects
 * exactly as the stack itself does.
 */
export async function readWebhookObjects(
  project: Project,
  ref: StackRef,
  webhooks: WebhookNames[] = webhookNamesOf(ref),
): Promise<Map<string, WebhookObjects>> {
  if (ref.kind === "certificates" || webhooks.length === 0) return new Map();
  const plan = await StackRun.with(
    project,
    (app) => lookups(app, project, ref, webhooks),
    (run) => run.inspect({}),
  );
  return new Map(plan.output_changes?.objects?.after as [string, WebhookObjects][]);
}
