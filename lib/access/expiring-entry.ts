import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { DataKubernetesConfigMapV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1";
import { KvSecretV2 } from "@cdktf/provider-vault/lib/kv-secret-v2";
import { Token } from "cdktf";
import type { TerraformProvider, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { Expression, expr, toJson } from "../core/expression";
import { share } from "../core/share";
import { TopLevelBlock } from "../core/top-level-block";
import { MANAGED_BY } from "../kubernetes/names";
import type { Account } from "./account";

const TOKEN_REQUEST = "kubernetes_token_request_v1";

export interface ExpiringEntryProps {
  readonly account: Account;
  readonly username: string;
  readonly namespace: string;
  readonly seconds: number;
  readonly mount: string;
  /** Below the mount. */
  readonly path: string;
  readonly fields: (token: Expression) => Record<string, unknown>;
  readonly providers: { kubernetes?: TerraformProvider; vault?: TerraformProvider };
  /** Addresses. */
  readonly dependsOn: string[];
}

/**
 * A Vault entry with a token that passes from an ephemeral resource to a write-only argument, and so
 * rests in no state, plan or Secret.
 *
 * The provider writes only when a number changes, and records the number even if the write fails. So
 * a ConfigMap, written after the entry, says what was last delivered, and the number changes at each
 * plan until that is up to date.
 */
export class ExpiringEntry extends Construct {
  readonly resources: TerraformResource[];

  constructor(scope: Construct, id: string, props: ExpiringEntryProps) {
    super(scope, id);
    const { account, namespace, seconds, mount, path, providers } = props;
    const provider = providers.kubernetes;
    const metadata = { name: `${props.username}-delivery`, namespace };
    const last = new DataKubernetesConfigMapV1(this, "LastReceipt", { provider, metadata });

    const contents = [account.uid, seconds, mount, path, props.fields(expr`""`)];
    const stamp = share(this, "Stamp", expr`sha256(${toJson(contents)})`);
    const lastAt = expr`${last}.data.delivered_at`;
    const fresh = expr`timecmp(plantimestamp(), timeadd(${lastAt}, ${`${Math.floor(seconds / 2)}s`})) < 0`;
    const current = expr`try(${fresh} ? ${last}.data.stamp : "", "") == ${stamp}`;
    const at = share(this, "DeliveredAt", expr`${current} ? try(${lastAt}, "") : plantimestamp()`);

    const request = this.addTokenRequest(props);
    const fields = props.fields(expr`${request}.token`);
    const entry = new KvSecretV2(this, "Entry", {
      provider: providers.vault,
      mount,
      name: path,
      dataJsonWo: toJson({ ...fields, expires_at: expr`${request}.expiration_timestamp` }),
      dataJsonWoVersion: Token.asNumber(expr`parseint(substr(sha256(${stamp + at}), 0, 12), 16)`),
      deleteAllVersions: true,
    });
    entry.dependsOn = props.dependsOn;
    const receipt = new ConfigMapV1(this, "Receipt", {
      provider,
      dependsOn: [entry],
      metadata: { ...metadata, labels: MANAGED_BY },
      data: { stamp, delivered_at: at },
    });
    this.resources = [entry, receipt];
  }

  private addTokenRequest({
    account,
    namespace,
    seconds,
    providers,
  }: ExpiringEntryProps): Expression {
    // Unknown until the account exists, or the plan would ask for its token too early.
    const name = expr`${account.uid} == "" ? "" : ${account.serviceAccount}.metadata[0].name`;
    const request = {
      provider: providers.kubernetes?.fqn,
      metadata: { name, namespace },
      spec: { expiration_seconds: seconds },
    };
    const block = new TopLevelBlock(this, "Token", (logicalId) => ({
      ephemeral: { [TOKEN_REQUEST]: { [logicalId]: request } },
    }));
    return new Expression(() => `ephemeral.${TOKEN_REQUEST}.${block.friendlyUniqueId}`);
  }
}
