import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import type { App } from "cdktf";
import { addressOf, expr } from "../../lib/core/expression";
import { PlainResource } from "../../lib/core/plain-resource";
import { PeprModule } from "../../lib/pepr/pepr-module";
import type { ClusterStackRef } from "../../stacks/catalog";
import type { KubeconfigRef } from "../../stacks/config/kubeconfig";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { WebhooksStack } from "../../stacks/webhooks-stack";
import { addressesUnder } from "../inventory";
import { inMemory } from "../terraform/in-memory";
import { StackRun } from "../terraform/stack-run";
import type { PlannedChange } from "../terraform/plan-text";
import { readState } from "../terraform/state";

/** What the local process needs. All but the server and the CA are secret. */
export interface Materials {
  readonly cert: string;
  readonly key: string;
  readonly apiPath?: string;
  /** The way into the cluster, with the webhook's own rights. */
  readonly access: { server: string; ca_data: string; token: string };
  /** The file's own way there, such as a proxy. */
  readonly route?: KubeconfigRef;
}

interface Variant {
  readonly stack: WebhooksStack;
  /** What outlasts the run: the certificate, the namespace, the account and its rights. */
  readonly lasting: string[];
  readonly token: string[];
  readonly registration: string[];
}

/** The cluster's side of one webhook in development mode. */
export class DevDeployment {
  constructor(
    private readonly project: Project,
    private readonly ref: ClusterStackRef,
    private readonly name: string,
  ) {}

  /** All that `prepare` and `register` would change. */
  async preview(): Promise<PlannedChange[]> {
    const former = await this.formerAddresses();
    return this.terraform((run, { lasting, token, registration }) =>
      run.plan({ targets: [...lasting, ...token, ...registration, ...former] }),
    );
  }

  /** Makes everything but the registration, and takes down a workload that was deployed before. */
  async prepare(): Promise<Materials> {
    const former = await this.formerAddresses();
    const [, handover = ""] = await this.terraform(async (run, { lasting, token }) => {
      await run.plan({ targets: [...lasting, ...token, ...former] });
      await run.apply();
      return token;
    });
    const state = await readState(this.project, stateLocation(this.project, this.ref.name));
    const [found] = state.instances<{ triggers_replace: { value: string } }>("terraform_data", [
      handover,
    ]);
    const materials = JSON.parse(found?.attributes.triggers_replace.value ?? "") as Materials;
    return { ...materials, route: this.ref.cluster.kubeconfig };
  }

  register(): Promise<void> {
    return this.change(({ registration }) => registration, false);
  }

  unregister(): Promise<void> {
    return this.change(({ registration }) => registration, true);
  }

  /** Unregisters, and revokes the local process's token. */
  leave(): Promise<void> {
    return this.change(({ registration, token }) => [...registration, ...token], true);
  }

  private async change(select: (variant: Variant) => string[], destroy: boolean): Promise<void> {
    // A rebuilt module may have lost a kind of hook.
    const former = await this.formerAddresses();
    await this.terraform(async (run, variant) => {
      const targets = [
        ...select(variant),
        ...former.filter((address) => address.includes("webhook_configuration")),
      ];
      if (targets.length > 0 && (await run.plan({ targets, destroy })).length > 0)
        await run.apply();
    });
  }

  /** The webhook's resources that are deployed and no longer wanted. */
  private async formerAddresses(): Promise<string[]> {
    const state = await readState(this.project, stateLocation(this.project, this.ref.name));
    const wanted = new Set(addressesUnder(inMemory((app) => this.variant(app)).stack));
    return state.addresses.filter(
      (address) => address.includes(`.webhook-${this.name}_`) && !wanted.has(address),
    );
  }

  private terraform<T>(work: (run: StackRun, variant: Variant) => Promise<T>): Promise<T> {
    let variant: Variant;
    const build = (app: App): WebhooksStack => (variant = this.variant(app)).stack;
    return StackRun.with(this.project, build, (run) => work(run, variant));
  }

  /** The stack, with a token for the account. Should a run be killed, the next deploy deletes that. */
  private variant(app: App): Variant {
    const stack = new WebhooksStack(app, this.project, this.ref);
    const construct = stack.webhooks.get(this.name);
    if (!construct) throw new Error(`${this.ref.name} has no webhook ${this.name}`);
    const { webhook } = construct;
    const registration = webhook.configurations.map(addressOf);
    const lasting = addressesUnder(construct).filter((address) => !registration.includes(address));

    const annotations = { "kubernetes.io/service-account.name": webhook.name };
    const secret = new SecretV1(construct, "DevToken", {
      ...webhook.meta(),
      type: "kubernetes.io/service-account-token",
      metadata: { generateName: `${webhook.name}-dev-`, namespace: webhook.namespace, annotations },
    });
    const { server, caData } = this.ref.cluster.kubeconfig ?? stack.connection.endpoint;
    const materials = {
      cert: webhook.certificate.certificatePem,
      key: webhook.certificate.privateKeyPem,
      apiPath: construct instanceof PeprModule ? construct.apiPath : undefined,
      access: { server, ca_data: caData ?? "", token: expr`${secret}.data["token"]` },
    };
    const triggers_replace = expr`jsonencode(${materials})`;
    const handover = new PlainResource(construct, "DevMaterials", "terraform_data", {
      triggers_replace,
    });
    return { stack, lasting, registration, token: [secret, handover].map(addressOf) };
  }
}
