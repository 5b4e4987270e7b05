import { Construct } from "constructs";
import { parseProps } from "../core/validation";
import type { AdmissionWebhookProps } from "./props";
import { admissionWebhookSchema } from "./schema";
import { Webhook } from "./webhook";

/** An admission webhook server with a certificate that Terraform holds, and its registration. */
export class AdmissionWebhook extends Construct {
  /** Its certificate, account and registration. */
  readonly webhook: Webhook;

  constructor(scope: Construct, id: string, props: AdmissionWebhookProps) {
    super(scope, id);
    const { providers, dependsOn, name = id, ...rest } = props;
    const settings = parseProps(this, admissionWebhookSchema, { ...rest, name });
    const { namespace = name, rbac = [], mutating = [], validating = [], image } = settings;
    this.webhook = new Webhook(this, "Default", {
      name,
      namespace,
      rbac,
      settings,
      providers,
      dependsOn,
    });

    if (image !== undefined && !settings.dev) {
      this.webhook.addServer("Server", {
        tlsMountPath: settings.tlsMountPath ?? "/etc/webhook/tls",
        container: {
          name: "server",
          image,
          port: settings.port ?? 8443,
          command: settings.command,
          args: settings.args,
          healthPath: settings.healthPath,
          resources: settings.resources ?? { requests: { cpu: "50m", memory: "64Mi" } },
          env: {},
          mounts: [],
        },
      });
    }
    this.webhook.register({ mutating, validating });
  }
}
