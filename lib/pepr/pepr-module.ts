import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { PrivateKey } from "@cdktf/provider-tls/lib/private-key";
import { Construct } from "constructs";
import type { z } from "zod";
import { addressOf, expr } from "../core/expression";
import { parseProps, propsError } from "../core/validation";
import type { Problem } from "../core/validation";
import { VersionFloor } from "../guards/version-floor";
import type { PolicyRule } from "../kubernetes/rbac";
import { declare, instanceOf, nameRotatables } from "../rotation/declare";
import { RotationAnchor } from "../rotation/rotation-anchor";
import type { SecretMount } from "../webhook/deployment";
import type { WebhookOptions, WebhookPlacement } from "../webhook/props";
import { Webhook } from "../webhook/webhook";
import type { ServerSpec } from "../webhook/webhook";
import type { PeprBuild } from "./build";
import { API_PATH_KEY } from "./facts";
import { hookFor } from "./hook";
import { HEALTH_PATH, MOUNT_PATHS, PEPR_NAMESPACE, PORT } from "./names";
import type { PeprPod } from "./objects";
import { checkBuild, peprModuleSchema } from "./schema";

/** The settings that the construct and the file share. */
export interface PeprOptions extends WebhookOptions {
  /**
   * Another image, such as a mirror's. It must hold the Pepr version that built the module.
   * @default - the one that Pepr built for
   */
  readonly image?: string;
  /**
   * Raise it for a new secret URL path. Calls fail while the pods roll.
   * @default 1
   */
  readonly apiPathVersion?: number;
}

export interface PeprModuleProps extends PeprOptions, WebhookPlacement {
  /** The `dist` folder of `pepr build`. */
  readonly dist: string;
}

const API_PATH_CHECKSUM = "keyturn.dev/api-path";

export function environmentOf(pod: PeprPod): Record<string, string> {
  return Object.fromEntries(pod.spec.containers[0].env.map(({ name, value }) => [name, value]));
}

/** A Pepr module, deployed with a certificate and an API path that Terraform holds. */
export class PeprModule extends Construct {
  /** Its certificate, account and registration. */
  readonly webhook: Webhook;

  /** What `pepr build` made. */
  readonly build: PeprBuild;

  /** The secret last segment of the hooks' URLs. Terraform treats it as sensitive. */
  readonly apiPath: string;

  private readonly settings: z.output<typeof peprModuleSchema>;
  private apiPathSecret?: SecretV1;

  constructor(scope: Construct, id: string, props: PeprModuleProps) {
    super(scope, id);
    const { providers, dependsOn, ...rest } = props;
    const settings = (this.settings = parseProps(this, peprModuleSchema, rest));
    const problems: Problem[] = [];
    const build = checkBuild(settings.dist, ["dist"], (path, message) =>
      problems.push({ path, message }),
    );
    if (!build) throw propsError(this, problems);
    this.build = build;
    nameRotatables(this, id);

    this.webhook = new Webhook(this, "Default", {
      name: build.name,
      namespace: PEPR_NAMESPACE,
      namespaceLabels: build.namespaceLabels,
      rbac: build.rbac as PolicyRule[],
      otherServices: build.watcher ? [`${build.name}-watcher`] : [],
      ...{ settings, providers, dependsOn },
    });
    this.apiPath = this.addApiPath(providers);

    const code = settings.dev ? undefined : this.addCode();
    if (code && build.admission) this.addAdmission(build.admission, code);
    this.webhook.register({
      mutating: build.mutating.map((hook) => hookFor(hook, `/mutate/${this.apiPath}`, settings)),
      validating: build.validating.map((hook) =>
        hookFor(hook, `/validate/${this.apiPath}`, settings),
      ),
    });
    if (code && build.watcher) {
      const alone = { name: `${build.name}-watcher`, replicas: 1, singleton: true };
      this.webhook.addServer("Watcher", { ...this.serverFor(build.watcher, [code]), ...alone });
    }
  }

  /** The hash of a key that serves no other purpose, which spares users one more provider. */
  private addApiPath(providers: WebhookPlacement["providers"]): string {
    const { apiPathVersion: version = 1 } = this.settings;
    const anchor = new RotationAnchor(this, "ApiPathAnchor", { version });
    const seed = new PrivateKey(this, "ApiPathSeed", {
      provider: providers?.tls,
      algorithm: "ED25519",
    });
    seed.addOverride("for_each", expr`toset([${anchor.suffix}])`);
    anchor.guard(seed);
    const floor = VersionFloor.add(this, { key: "apiPathVersion", version });
    declare(this, () => {
      const { webhook, apiPathSecret: secret } = this;
      const served = secret && {
        ...webhook.placeOf(secret.metadata.nameInput ?? ""),
        namespace: PEPR_NAMESPACE,
      };
      const delivering = webhook.carriersOf(secret, API_PATH_CHECKSUM, "path");
      return {
        kind: "api-path",
        version,
        anchor: addressOf(anchor),
        instances: instanceOf(seed, anchor.suffix),
        resources: { issuer: [anchor, seed, ...floor].map(addressOf), ...delivering },
        facts: { served },
      };
    });
    return expr`sha256(${seed}[${anchor.suffix}].private_key_pem)`.toString();
  }

  /** A Secret for each version of the code, which goes only after the pods that need it. */
  private addCode(): SecretMount {
    const { name, hash, gzipBase64 } = this.build;
    const { labels, namespace } = this.webhook.metadata(name);
    const secret = new SecretV1(this, "Code", {
      ...this.webhook.meta(),
      metadata: {
        generateName: `${name.slice(0, 41)}-module-${hash.slice(0, 8)}-`,
        namespace,
        labels,
      },
      immutable: true,
      binaryData: { [`module-${hash}.js.gz`]: gzipBase64 },
      // The name follows the code; another zlib may pack the same code differently.
      lifecycle: { createBeforeDestroy: true, ignoreChanges: ["binary_data"] },
    });
    return { name: "module", secretName: secret.metadata.name, path: MOUNT_PATHS.code };
  }

  private addAdmission(pod: PeprPod, code: SecretMount): void {
    const secret = new SecretV1(this, "ApiPath", {
      ...this.webhook.meta(),
      metadata: this.webhook.metadata(`${this.build.name}-api-path`),
      data: { [API_PATH_KEY]: this.apiPath },
    });
    this.apiPathSecret = secret;
    const apiPath = {
      name: "api-path",
      secretName: secret.metadata.name,
      path: MOUNT_PATHS.apiPath,
    };
    this.webhook.addServer("Admission", {
      ...this.serverFor(pod, [apiPath, code]),
      checksums: { [API_PATH_CHECKSUM]: expr`sha256(${this.apiPath})`.toString() },
    });
  }

  private serverFor(pod: PeprPod, mounts: SecretMount[]): ServerSpec {
    const [{ name, image, imagePullPolicy, args, resources }] = pod.spec.containers;
    const pullSecrets = pod.spec.imagePullSecrets.map((secret) => secret.name);
    return {
      labels: pod.podLabels,
      metadata: pod.metadata,
      userIds: pod.spec.securityContext,
      mountsToken: true,
      priorityClassName: pod.spec.priorityClassName,
      gracePeriodSeconds: pod.spec.terminationGracePeriodSeconds,
      imagePullSecrets: [...pullSecrets, ...this.settings.imagePullSecrets],
      tlsMountPath: MOUNT_PATHS.tls,
      container: {
        ...{ name, imagePullPolicy, args, resources, mounts },
        image: this.settings.image ?? image,
        port: PORT,
        healthPath: HEALTH_PATH,
        env: environmentOf(pod),
        // The controller unpacks the module into /app.
        writableRoot: true,
      },
    };
  }
}
