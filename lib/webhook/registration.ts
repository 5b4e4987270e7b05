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

export interface Hooks {
  readonly mutating: Hook[];
  readonly validating: Hook[];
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

  private entry(hook: Hook, index: number): WebhookEntry {
    const { name, namespace, caBundle, dev, ignoreNamespaces } = this.props;
    // Lazily, so that it includes webhooks that are added after this one.
    const skipped = Lazy.listValue({
      produce: () => unique([...exemptNamespaces(this), ...ignoreNamespaces]).sort(),
    });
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
      namespaceSelector: {
        matchExpressions: [{ key: NAMESPACE_LABEL, operator: "NotIn", values: skipped }],
      },
    };
  }
}
