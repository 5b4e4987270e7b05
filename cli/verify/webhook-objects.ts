import { DataKubernetesResources } from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import type { App } from "cdktf";
import { expr } from "../../lib/core/expression";
import type { WebhookObjectNames } from "../../lib/webhook/object-names";
import type { ClusterStackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { Connection } from "../../stacks/connection";
import { KeyturnStack } from "../../stacks/keyturn-stack";
import { StackRun } from "../terraform/stack-run";

export type ConfigurationKind = "Mutating" | "Validating";

/** Where a webhook's certificate should be in the cluster. */
export interface WebhookNames extends WebhookObjectNames {
  readonly name: string;
  readonly namespace: string;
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
  // One listing of each kind: the provider takes a third of a second for any such lookup.
  const listOf = (kind: ConfigurationKind): DataKubernetesResources =>
    new DataKubernetesResources(stack, kind, {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: `${kind}WebhookConfiguration`,
    });
  const lists = { Mutating: listOf("Mutating"), Validating: listOf("Validating") };
  const objects = webhooks.map(({ name, namespace, secret, configuration }) => {
    const hooksOf = (kind: ConfigurationKind): unknown =>
      expr`try([for o in ${lists[kind]}.objects : o.webhooks if o.metadata.name == ${configuration}][0], null)`;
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
