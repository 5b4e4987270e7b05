import { MutatingWebhookConfigurationV1 } from "@cdktf/provider-kubernetes/lib/mutating-webhook-configuration-v1";
import { ValidatingWebhookConfigurationV1 } from "@cdktf/provider-kubernetes/lib/validating-webhook-configuration-v1";
import type { ValidatingWebhookConfigurationV1Webhook as WebhookEntry } from "@cdktf/provider-kubernetes/lib/validating-webhook-configuration-v1";
import { Lazy } from "cdktf";
import type { TerraformMetaArguments, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { isIPv6 } from "node:net";
import { literal, literals } from "../core/expression";
import { unique } from "../core/names";
import { exemptNamespaces } from "../kubernetes/exempt-namespaces";
import { MANAGED_BY, NAMESPACE_LABEL } from "../kubernetes/names";
import type { Hook, WebhookOptions } from "./props";

/** A hook with namespaces of its own, within those that its webhook is called for. */
export interface ScopedHook extends Hook {
  readonly onlyNamespaces?: string[];
  readonly ignoreNamespaces?: string[];
}

export interface Hooks {
  readonly mutating: ScopedHook[];
  readonly validating: ScopedHook[];
}

export interface RegistrationProps extends Hooks, Pick<WebhookOptions, "dev"> {
  readonly name: string;
  readonly namespace: string;
  readonly caBundle: string;
  readonly ignoreNamespaces: string[];
}

/** Tells the API server to call a webhook. */
export class Registration extends Construct {
  readonly configurations: TerraformResource[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: RegistrationProps,
    meta: TerraformMetaArguments,
  ) {
    super(scope, id);
    const [conflict] = this.conflicts();
    if (conflict) throw new Error(conflict);
    // What is added to the stack later may exempt more namespaces.
    this.node.addValidation({ validate: () => this.conflicts() });

    const metadata = { name: props.dev ? `${props.name}.dev` : props.name, labels: MANAGED_BY };
    for (const [kind, Configuration] of [
      ["mutating", MutatingWebhookConfigurationV1],
      ["validating", ValidatingWebhookConfigurationV1],
    ] as const) {
      const webhook = props[kind].map((hook, index) => this.entry(hook, index));
      if (webhook.length === 0) continue;
      this.configurations.push(new Configuration(this, kind, { ...meta, metadata, webhook }));
    }
  }

  /** A hook for a namespace that is skipped would never be called, while its owner relies on it. */
  private conflicts(): string[] {
    const { name, mutating, validating, ignoreNamespaces } = this.props;
    const wanted = [...mutating, ...validating].flatMap((hook) => hook.onlyNamespaces ?? []);
    return unique(wanted).flatMap((namespace) => {
      const fault = `${name} has an additional webhook for ${namespace}`;
      if (exemptNamespaces(this).has(namespace)) {
        return `${fault}, which must stay writable while webhooks are down; remove it from additionalWebhooks`;
      }
      return ignoreNamespaces.includes(namespace)
        ? `${fault}, which ignoreNamespaces lists; remove it from one of the two`
        : [];
    });
  }

  private entry(hook: ScopedHook, index: number): WebhookEntry {
    const { name, namespace, caBundle, dev } = this.props;
    const ignored = [...this.props.ignoreNamespaces, ...literals(hook.ignoreNamespaces ?? [])];
    // Lazily, so that it includes webhooks that are added after this one.
    const skipped = Lazy.listValue({
      produce: () => unique([...exemptNamespaces(this), ...ignored]).sort(),
    });
    const matchExpressions = [{ key: NAMESPACE_LABEL, operator: "NotIn", values: skipped }];
    if (hook.onlyNamespaces) {
      matchExpressions.push({
        key: NAMESPACE_LABEL,
        operator: "In",
        values: literals(hook.onlyNamespaces),
      });
    }
    const host = dev && (isIPv6(dev.host) ? `[${dev.host}]` : dev.host);
    const target = dev
      ? { url: literal(`https://${host}:${dev.port}${hook.path}`) }
      : { service: { name, namespace, path: literal(hook.path), port: 443 } };
    return {
      name: `${name}${index === 0 ? "" : `.${index + 1}`}.keyturn.dev`,
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { caBundle, ...target },
      failurePolicy: hook.failurePolicy ?? (dev ? "Ignore" : "Fail"),
      timeoutSeconds: hook.timeoutSeconds ?? 10,
      rule: literals(hook.rules),
      objectSelector: literals(hook.objectSelector),
      namespaceSelector: { matchExpressions },
    };
  }
}
