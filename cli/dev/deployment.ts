import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { TerraformResource } from "cdktf";
import type { App } from "cdktf";
import type { Construct } from "constructs";
import type { Context } from "../../engine";
import { holding } from "../../engine/operation";
import { readState } from "../../engine/terraform/backend";
import type { PlannedChange } from "../../engine/terraform/plan-text";
import { StackRun } from "../../engine/terraform/stack-run";
import type { State } from "../../engine/terraform/state";
import { addressOf, expr } from "../../lib/core/expression";
import { PlainResource } from "../../lib/core/plain-resource";
import { PeprModule } from "../../lib/pepr/pepr-module";
import type { ClusterStackRef } from "../../stacks/catalog";
import type { KubeconfigRef } from "../../stacks/config/kubeconfig";
import type { Project } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";
import { WebhooksStack } from "../../stacks/webhooks-stack";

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
  /** What is deployed of the webhook, and no longer wanted. */
  readonly former: string[];
  /** What outlasts the run: the certificate, the namespace, the account and its rights. */
  readonly lasting: string[];
  readonly token: string[];
  readonly registration: string[];
}

function addressesUnder(construct: Construct): string[] {
  return construct.node
    .findAll()
    .filter((each) => TerraformResource.isTerraformResource(each))
    .map(addressOf);
}

/** The cluster's side of one webhook in development mode. */
export class DevDeployment {
  constructor(
    private readonly context: Context,
    private readonly project: Project,
    private readonly ref: ClusterStackRef,
    private readonly name: string,
  ) {}

  /** All that `prepare` and `register` would change. */
  preview(): Promise<PlannedChange[]> {
    return this.terraform((run, { lasting, token, registration, former }) =>
      run.plan({ targets: [...lasting, ...token, ...registration, ...former] }),
    );
  }

  /** Makes everything but the registration, and takes down a workload that was deployed before. */
  async prepare(): Promise<Materials> {
    const [, handover = ""] = await this.terraform(async (run, { lasting, token, former }) => {
      await run.plan({ targets: [...lasting, ...token, ...former] });
      await run.apply();
      return token;
    });
    const [found] = (await this.readState()).at<{ triggers_replace: { value: string } }>(handover);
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

  private change(select: (variant: Variant) => string[], destroy: boolean): Promise<void> {
    return this.terraform(async (run, variant) => {
      // A rebuilt module may have lost a kind of hook.
      const lost = variant.former.filter((address) => address.includes("webhook_configuration"));
      const targets = [...select(variant), ...lost];
      if (targets.length > 0 && (await run.plan({ targets, destroy })).length > 0)
        await run.apply();
    });
  }

  private readState(): Promise<State> {
    return readState(this.context, stateLocation(this.project, this.ref.name));
  }

  private terraform<T>(work: (run: StackRun, variant: Variant) => Promise<T>): Promise<T> {
    return holding(async (hold) => {
      const state = await this.readState();
      // Leaving must go on after Ctrl-C, and wait its turn, or the webhook would stay registered.
      const context = { ...this.context, signal: undefined, lockSeconds: 120 };
      const run = new StackRun(context, this.project, this.ref.name, hold);
      return work(
        run,
        run.synthesize((app) => this.variant(app, state)),
      );
    });
  }

  /** The stack, with a token for the account. Should a run be killed, the next deploy deletes that. */
  private variant(app: App, state: State): Variant {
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
    const wanted = new Set(addressesUnder(stack));
    // All that a webhook has is made after its account or its certificate.
    const former = state.addresses.filter(
      (address) =>
        !wanted.has(address) &&
        state.at(address)[0]?.dependencies.some((each) => lasting.includes(each)),
    );
    return { stack, former, lasting, registration, token: [secret, handover].map(addressOf) };
  }
}
