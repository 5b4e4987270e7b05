import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { ServiceAccountV1 } from "@cdktf/provider-kubernetes/lib/service-account-v1";
import type { ITerraformDependable, TerraformMetaArguments, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { addressOf } from "../core/expression";
import { pinCluster } from "../guards/cluster-pin";
import { exemptNamespaces } from "../kubernetes/exempt-namespaces";
import { MANAGED_BY } from "../kubernetes/names";
import { Grant } from "../kubernetes/rbac";
import type { PolicyRule } from "../kubernetes/rbac";
import { nameRotatables, referenceTo } from "../rotation/declare";
import type { Resources } from "../rotation/manifest";
import type { Served } from "../tls/facts";
import { certificateOptionsOf } from "../tls/schema";
import { WebhookCertificate } from "../tls/webhook-certificate";
import type { ContainerSpec, DeploymentSpec } from "./deployment";
import type { WebhookPlacement } from "./props";
import { Registration } from "./registration";
import type { Hooks, ScopedHook } from "./registration";
import type { WebhookSettings } from "./schema";
import { createsNamespace, SharedNamespace } from "./shared-namespace";
import { Workload } from "./workload";

export interface FoundationProps extends WebhookPlacement {
  readonly name: string;
  readonly namespace: string;
  readonly namespaceLabels?: Record<string, string>;
  readonly rbac: PolicyRule[];
  readonly settings: WebhookSettings;
  /** Further Services that serve with the same certificate. */
  readonly otherServices?: string[];
}

export interface ServerSpec extends Partial<Omit<DeploymentSpec, "container">> {
  readonly tlsMountPath: string;
  readonly container: ContainerSpec;
}

const CERTIFICATE_CHECKSUM = "keyturn.dev/certificate";

/** What every kind of webhook has: a namespace, an account, a certificate, servers and a registration. */
export class Webhook extends Construct {
  readonly name: string;
  readonly namespace: string;
  readonly certificate: WebhookCertificate;
  readonly account: ServiceAccountV1;
  /** The resources that register the webhook, once `register` has been called. */
  readonly configurations: TerraformResource[] = [];

  private readonly prerequisites: ITerraformDependable[];
  private readonly workloads: Workload[] = [];
  private readonly namespaceLabels: TerraformResource[];
  /** The keys of labels and annotations that only describe a Deployment. */
  private readonly descriptive: string[] = [];
  private tlsSecret?: SecretV1;
  private hooks: Served["hooks"] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FoundationProps,
  ) {
    super(scope, id);
    const { name, namespace, settings, providers, rbac } = props;
    const dependsOn = pinCluster(this, { ...props, provider: providers?.kubernetes });
    [this.name, this.namespace] = [name, namespace];

    const shared = SharedNamespace.of(this, namespace, providers?.kubernetes);
    [name, ...(props.otherServices ?? [])].forEach((service) => shared.reserve(service));
    const create = createsNamespace(namespace, settings);
    this.prerequisites = create ? [shared.create(dependsOn), ...dependsOn] : [...dependsOn];
    this.namespaceLabels = shared.label(this, name, props.namespaceLabels ?? {}, this.meta());
    this.prerequisites.push(...this.namespaceLabels);
    exemptNamespaces(this).add(namespace);

    const others = (props.otherServices ?? []).map((service) => `${service}.${namespace}.svc`);
    this.certificate = new WebhookCertificate(this, "Certificate", {
      ...certificateOptionsOf(settings),
      service: { name, namespace },
      hosts: settings.dev ? [settings.dev.host] : others,
      provider: providers?.tls,
    });
    nameRotatables(this, name);
    this.certificate.delivery = () => ({
      served: this.tlsSecret && {
        ...this.placeOf(`${name}-tls`),
        service: name,
        hooks: this.hooks,
      },
      ...this.carriersOf(this.tlsSecret, CERTIFICATE_CHECKSUM, "ca_bundle"),
    });

    this.account = new ServiceAccountV1(this, "Account", {
      ...this.meta(),
      metadata: this.metadata(name),
      automountServiceAccountToken: false,
    });
    this.prerequisites.push(this.account);
    if (rbac.length === 0) return;
    const grant = { name: `keyturn-webhook:${name}`, role: rbac, accounts: [{ name, namespace }] };
    this.prerequisites.push(new Grant(this, "Rights", { ...this.meta(), ...grant }).binding);
  }

  /** For a resource that needs the namespace, the account and its rights. */
  meta(): TerraformMetaArguments {
    return { provider: this.props.providers?.kubernetes, dependsOn: [...this.prerequisites] };
  }

  metadata(name: string): { name: string; namespace: string; labels: Record<string, string> } {
    return { name, namespace: this.namespace, labels: MANAGED_BY };
  }

  /** Where the commands find one of the webhook's Secrets, and its registration. */
  placeOf(secret: string): Omit<Served, "service" | "hooks"> {
    return {
      secret,
      configuration: this.name,
      clusterProvider: referenceTo(this.props.providers?.kubernetes),
    };
  }

  /** How a new value gets from a Secret to the pods, by a checksum, and to an argument of the registration. */
  carriersOf(
    secret: SecretV1 | undefined,
    checksum: string,
    argument: string,
  ): Omit<Resources, "issuer"> {
    const carriers: [TerraformResource | undefined, string[]][] = [
      [secret, ["data"]],
      ...this.workloads.map(({ deployment }): [TerraformResource, string[]] => [
        deployment,
        [checksum, ...this.descriptive],
      ]),
      ...this.configurations.map((each): [TerraformResource, string[]] => [each, [argument]]),
    ];
    return {
      // New pods must find the namespace labelled, and a leak must not wait for a deploy to do that.
      delivery: this.namespaceLabels.map(addressOf),
      carriers: Object.fromEntries(
        carriers.flatMap(([each, names]) => (each ? [[addressOf(each), names]] : [])),
      ),
    };
  }

  addServer(id: string, { tlsMountPath, container, ...overrides }: ServerSpec): void {
    const { name, namespace, settings, rbac } = this.props;
    this.tlsSecret ??= new SecretV1(this, "Tls", {
      ...this.meta(),
      metadata: this.metadata(`${name}-tls`),
      type: "kubernetes.io/tls",
      data: {
        "tls.crt": this.certificate.certificatePem,
        "tls.key": this.certificate.privateKeyPem,
      },
    });
    const tls = { name: "tls-certs", secretName: this.tlsSecret.metadata.name, path: tlsMountPath };
    const spec = {
      name,
      namespace,
      labels: { "app.kubernetes.io/name": name },
      replicas: settings.replicas,
      accountName: name,
      mountsToken: rbac.length > 0,
      imagePullSecrets: settings.imagePullSecrets,
      allowFrom: settings.allowFrom,
      wait: settings.wait,
      ...overrides,
      // Servers read their certificate once, at the start.
      checksums: {
        [CERTIFICATE_CHECKSUM]: this.certificate.fingerprint,
        ...overrides.checksums,
      },
      container: {
        ...container,
        env: { ...container.env, ...settings.env },
        mounts: [tls, ...container.mounts],
        preStop: settings.preStop,
      },
    };
    this.descriptive.push(
      ...Object.keys({ ...spec.metadata?.labels, ...spec.metadata?.annotations }),
    );
    this.workloads.push(new Workload(this, id, spec, this.meta()));
  }

  /** Registers after the servers added so far are ready, and so unregisters before they go. */
  register({ mutating, validating }: Hooks): void {
    const { name, namespace, settings, providers } = this.props;
    const withDefaults = (hook: ScopedHook): ScopedHook => ({
      ...hook,
      failurePolicy: hook.failurePolicy ?? settings.failurePolicy,
      timeoutSeconds: hook.timeoutSeconds ?? settings.timeoutSeconds,
      objectSelector: hook.objectSelector ?? settings.objectSelector,
    });
    // While a Deployment is replaced, a webhook that stayed registered could block its own successor.
    const replaceTriggeredBy = this.workloads.map(
      ({ deployment }) => `${addressOf(deployment)}.metadata[0].uid`,
    );
    const registration = new Registration(
      this,
      settings.dev ? "Development" : "Registration",
      {
        name,
        namespace,
        dev: settings.dev,
        caBundle: this.certificate.caBundlePem,
        ignoreNamespaces: settings.ignoreNamespaces,
        mutating: mutating.map(withDefaults),
        validating: validating.map(withDefaults),
      },
      {
        provider: providers?.kubernetes,
        dependsOn: this.workloads.flatMap(({ resources }) => resources),
        lifecycle: settings.dev ? undefined : { replaceTriggeredBy },
      },
    );
    this.configurations.push(...registration.configurations);
    const counts = { Mutating: mutating.length, Validating: validating.length };
    this.hooks = (["Mutating", "Validating"] as const).filter((kind) => counts[kind] > 0);
  }
}
