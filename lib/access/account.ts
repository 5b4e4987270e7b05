import { DataKubernetesSecretV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-secret-v1";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { ServiceAccountV1 } from "@cdktf/provider-kubernetes/lib/service-account-v1";
import type { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { addressOf, expr } from "../core/expression";
import type { Expression } from "../core/expression";
import { MANAGED_BY } from "../kubernetes/names";
import { RotationAnchor } from "../rotation/rotation-anchor";
import { adopt } from "./adoption";
import type { Generation } from "./layout";

export const VERSION_ANNOTATION = "keyturn.dev/version";
export const ISSUED_ANNOTATION = "keyturn.dev/issued-at";

export interface AccountProps extends Generation {
  readonly namespace: string;
  /** Going to or from expiring tokens replaces the account, which kills those of the other kind. */
  readonly expiring: boolean;
  /** The account exists already, with this Secret. */
  readonly adoptedSecret?: string;
  readonly provider?: TerraformProvider;
  /** Addresses. */
  readonly dependsOn: string[];
}

/** One version of a ServiceAccount. Replacing it kills every token that was ever issued for it. */
export class Account extends Construct {
  readonly name: string;
  readonly anchor: RotationAnchor;
  readonly serviceAccount: ServiceAccountV1;
  readonly uid: Expression;
  /** The token that never expires. An expiring account has none. */
  readonly token?: Expression;
  readonly resources: TerraformResource[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AccountProps,
  ) {
    super(scope, id);
    this.name = props.accountName;
    this.anchor = new RotationAnchor(this, "Anchor", { version: props.version });
    const stamp = `keyturn-${this.anchor.suffix}-${props.expiring ? "expiring-" : ""}`;
    this.serviceAccount = new ServiceAccountV1(this, "Account", {
      provider: props.provider,
      automountServiceAccountToken: false,
      metadata: {
        name: props.accountName,
        namespace: props.namespace,
        // Kubernetes only stores this beside a name, but a change of it forces replacement. So the
        // account keeps its name, and still cannot lose a rotation as a trigger can.
        generateName: props.adoptedSecret ? undefined : stamp,
        labels: MANAGED_BY,
        annotations: {
          [VERSION_ANNOTATION]: this.anchor.version,
          [ISSUED_ANNOTATION]: expr`timestamp()`.toString(),
        },
      },
      lifecycle: { ignoreChanges: [`metadata[0].annotations["${ISSUED_ANNOTATION}"]`] },
    });
    this.serviceAccount.dependsOn = props.dependsOn;
    this.anchor.guard(this.serviceAccount);
    if (props.adoptedSecret) adopt(this.serviceAccount, `${props.namespace}/${props.accountName}`);
    this.uid = expr`${this.serviceAccount}.metadata[0].uid`;
    const secret = props.expiring ? undefined : this.addTokenSecret();
    this.token = secret && expr`${secret}.data["token"]`;
    this.resources = [this.anchor, this.serviceAccount, ...(secret ? [secret] : [])];
  }

  /** Adds a Secret that Kubernetes fills with a token that never expires. */
  private addTokenSecret(): SecretV1 {
    const { accountName, namespace, provider, adoptedSecret } = this.props;
    const stem = accountName.replaceAll(".", "-").slice(0, 36);
    const secret = new SecretV1(this, "Token", {
      provider,
      type: "kubernetes.io/service-account-token",
      metadata: {
        // A fresh name each time: the same name would yield the same token, and a Secret left by a
        // killed apply would block the next one.
        generateName: adoptedSecret ? undefined : `${stem}-token-${this.anchor.suffix}-`,
        name: adoptedSecret,
        namespace,
        labels: MANAGED_BY,
        annotations: {
          "kubernetes.io/service-account.name": accountName,
          // Without it the token controller may take this Secret for the deleted account's.
          "kubernetes.io/service-account.uid": this.uid.toString(),
        },
      },
      lifecycle: { replaceTriggeredBy: [`${addressOf(this.serviceAccount)}.metadata[0].uid`] },
    });
    this.anchor.guard(secret);
    if (!adoptedSecret) return secret;
    adopt(secret, `${namespace}/${adoptedSecret}`);
    // Another account's token would be delivered, and deleted at the first rotation.
    const owner = expr`try(self.metadata[0].annotations["kubernetes.io/service-account.name"], ${accountName})`;
    const postcondition = {
      condition: expr`${owner} == ${accountName}`.toString(),
      errorMessage: `${adoptedSecret} holds the token of ${owner}, not of ${accountName}. Correct adoptSecret.`,
    };
    const meta = { provider, lifecycle: { postcondition: [postcondition] } };
    new DataKubernetesSecretV1(this, "Adopted", {
      ...meta,
      metadata: { name: adoptedSecret, namespace },
    });
    return secret;
  }
}
