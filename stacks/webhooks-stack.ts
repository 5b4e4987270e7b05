import type { Construct } from "constructs";
import { accessNamespace } from "../lib/access/layout";
import { placeInFile } from "../lib/guards/keys";
import { exemptNamespaces } from "../lib/kubernetes/exempt-namespaces";
import { PeprModule } from "../lib/pepr/pepr-module";
import { nameRotatables } from "../lib/rotation/declare";
import { AdmissionWebhook } from "../lib/webhook/admission-webhook";
import { SharedNamespace } from "../lib/webhook/shared-namespace";
import { sectionOf } from "./catalog";
import type { ClusterStackRef } from "./catalog";
import type { Project } from "./config/project";
import { Connection } from "./connection";
import { KeyturnStack } from "./keyturn-stack";
import { addTlsProvider } from "./providers";
import { namespacesOf } from "./webhook-namespaces";

/** `<cluster>-webhooks`: admission webhooks and Pepr modules. */
export class WebhooksStack extends KeyturnStack {
  readonly webhooks = new Map<string, AdmissionWebhook | PeprModule>();
  readonly connection: Connection;

  constructor(scope: Construct, project: Project, ref: ClusterStackRef) {
    super(scope, ref.name, project);
    this.connection = new Connection(this, ref);
    this.connection.addKubernetesProvider();
    addTlsProvider(this);
    exemptNamespaces(this).add(accessNamespace(project.settings.name));

    for (const [name, { pepr, ...settings }] of Object.entries(ref.cluster.webhooks ?? {})) {
      const id = `webhook-${name}`;
      const webhook =
        pepr === undefined
          ? new AdmissionWebhook(this, id, { ...settings, name })
          : new PeprModule(this, id, { ...settings, dist: pepr });
      nameRotatables(webhook, name);
      placeInFile(webhook, [...sectionOf(ref), name]);
      this.webhooks.set(name, webhook);
    }

    // Others may keep things in a namespace, so one that no webhook creates any more is only let go.
    const owner = [project.settings.name, project.id, ref.name].filter(Boolean).join("/");
    for (const [name, history] of Object.entries(namespacesOf(project, ref))) {
      const namespace = SharedNamespace.of(this, name);
      namespace.sign(owner);
      if (history === "letGo") namespace.takeBack(owner);
    }
  }
}
