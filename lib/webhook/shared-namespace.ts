import { DataKubernetesNamespaceV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-namespace-v1";
import { Labels } from "@cdktf/provider-kubernetes/lib/labels";
import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { TerraformElement, TerraformStack } from "cdktf";
import type { ITerraformDependable, TerraformMetaArguments, TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, expr, literals } from "../core/expression";
import { letGo, TopLevelBlock } from "../core/top-level-block";
import { show } from "../core/validation";
import { MANAGED_BY, SHARED_METADATA } from "../kubernetes/names";

const CREATED_BY = "keyturn.dev/created-by";

/** Kubernetes makes `default` and the `kube-` namespaces itself. */
export function createsNamespace(name: string, settings: { createNamespace?: boolean }): boolean {
  return settings.createNamespace ?? !/^(default$|kube-)/.test(name);
}

/** A namespace of webhooks. It belongs to the stack, so it stays until its last webhook has gone. */
export class SharedNamespace extends TerraformElement {
  private resource?: NamespaceV1;
  private readonly webhooks = new Set<string>();
  private readonly labels = new Map<string, { value: string; webhook: string }>();

  private constructor(
    scope: Construct,
    id: string,
    private readonly name: string,
    private readonly provider?: TerraformProvider,
  ) {
    super(scope, id);
  }

  static of(scope: Construct, name: string, provider?: TerraformProvider): SharedNamespace {
    const stack = TerraformStack.of(scope);
    const id = ["webhook_namespace", name, provider?.alias].filter(Boolean).join("_");
    const existing = stack.node.tryFindChild(id) as SharedNamespace | undefined;
    return existing ?? new SharedNamespace(stack, id, name, provider);
  }

  /** Claims a name in the namespace. */
  reserve(webhook: string): void {
    if (this.webhooks.has(webhook)) {
      throw new Error(`two webhooks in ${this.name} are named ${webhook}; rename one`);
    }
    this.webhooks.add(webhook);
  }

  create(dependsOn?: ITerraformDependable[]): NamespaceV1 {
    return (this.resource ??= new NamespaceV1(this, "Default", {
      provider: this.provider,
      dependsOn,
      metadata: { name: this.name, labels: MANAGED_BY },
      lifecycle: SHARED_METADATA,
    }));
  }

  /** Notes on a new namespace who made it, for `takeBack`. */
  sign(owner: string): void {
    this.resource?.addOverride("metadata.annotations", literals({ [CREATED_BY]: owner }));
  }

  /**
   * Imports a namespace that was let go, if it is still there and is the owner's. One with keyturn's
   * label and no signature is from before there were signatures.
   */
  takeBack(owner: string): void {
    const { resource, name, provider } = this;
    if (!resource) return;
    const found = new DataKubernetesNamespaceV1(this, "Found", { provider, metadata: { name } });
    const metadata = expr`${found}.metadata[0]`;
    const labelled = expr`alltrue([for key, value in ${MANAGED_BY} : try(${metadata}.labels[key], "") == value])`;
    const signed = expr`try(${metadata}.annotations[${CREATED_BY}], ${owner}) == ${owner}`;
    const ours = expr`toset(${labelled} && ${signed} ? [${name}] : [])`;
    new TopLevelBlock(this, "Import", () => ({
      import: [{ for_each: ours, to: addressOf(resource), id: name }],
    }));
  }

  /**
   * Adds a webhook's labels, whoever made the namespace. Each webhook is a field manager of its own, so
   * Kubernetes keeps a label until the last one that wants it has gone, and leaves others' labels alone.
   */
  label(
    scope: Construct,
    webhook: string,
    labels: Record<string, string>,
    meta: TerraformMetaArguments,
  ): Labels[] {
    for (const [key, value] of Object.entries(labels)) {
      const first = this.labels.get(key) ?? { value, webhook };
      if (first.value !== value) {
        throw new Error(
          `${first.webhook} labels ${this.name} with ${key}: ${show(first.value)}, and ${webhook} with ${show(value)}; give both the same value`,
        );
      }
      this.labels.set(key, first);
    }
    if (Object.keys(labels).length === 0) return [];
    const resource = new Labels(scope, "NamespaceLabels", {
      ...meta,
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: this.name },
      labels: literals(labels),
      fieldManager: `keyturn-${webhook}`,
      // Or a value that two webhooks share could never change.
      force: true,
    });
    return [resource];
  }

  /** Going from creating it to using it as it is must not delete it. */
  override toTerraform(): object {
    const address = `${NamespaceV1.tfResourceType}.${this.friendlyUniqueId}`;
    return this.resource ? {} : { removed: [letGo(address)] };
  }
}
