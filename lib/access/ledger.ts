import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { DataKubernetesConfigMapV1 } from "@cdktf/provider-kubernetes/lib/data-kubernetes-config-map-v1";
import { Lazy, TerraformLocal, Token } from "cdktf";
import type { TerraformMetaArguments, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { expr } from "../core/expression";
import { share } from "../core/share";
import { keyOf } from "../guards/keys";
import { MANAGED_BY } from "../kubernetes/names";
import { ADMIN } from "./layout";

/** The ConfigMap, in the access namespace. It maps each name to `3`, or to `removed 3`. */
export const LEDGER_NAME = "keyturn-versions";
const REMOVED = "removed ";

/** The lowest version at which a name with this line may be deployed. */
export function floorOf(line: string): number {
  return (Number(line.replace(REMOVED, "")) || 0) + (line.startsWith(REMOVED) ? 1 : 0);
}

export interface LedgerProps extends Pick<TerraformMetaArguments, "provider" | "dependsOn"> {
  readonly namespace: string;
  readonly versions: Record<string, number>;
}

/**
 * The highest version of every holder there has been. It stops a plan that lowers one, or that brings
 * a removed name back at a version which it has had. Terraform reads it under the state's lock.
 */
export class Ledger extends Construct {
  /** The check. Whatever depends on it gets that in a targeted plan too. */
  readonly check: DataKubernetesConfigMapV1;
  /** Set for a configuration with only some of the holders, in which the others have not been removed. */
  partial = false;
  /**
   * An empty local. `keyturn deploy` fills it with lines for names that the cluster may have none for,
   * as after the ConfigMap was deleted.
   */
  readonly memory: TerraformLocal;
  private readonly wanted: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: LedgerProps,
  ) {
    super(scope, id);
    const { namespace, provider, dependsOn } = props;
    this.wanted = share(this, "Wanted", expr`${props.versions}`);
    this.memory = new TerraformLocal(this, "Remembered", expr`{}`);
    const line = expr`try(self.data[name], "0")`;
    const last = expr`trimprefix(${line}, ${REMOVED})`;
    const floor = expr`(startswith(${line}, ${REMOVED}) ? 1 : 0) + ${last}`;
    const behind = expr`{for name, version in ${this.wanted} : name => ${floor} - version if ${floor} > version}`;
    const key = expr`name == ${ADMIN} ? name : "users.\${name}"`;
    const prefix = Lazy.stringValue({ produce: () => keyOf(scope, "") });
    const past = expr`startswith(${line}, ${REMOVED}) ? "was removed" : "is deployed"`;
    const fault = `${expr`name`} ${past} at version ${last}. Pull, or raise ${prefix}${key}.version by ${expr`step`}.`;
    const postcondition = {
      condition: expr`length(${behind}) == 0`.toString(),
      errorMessage: expr`join("\\n", [for name, step in ${behind} : ${fault}])`.toString(),
    };
    this.check = new DataKubernetesConfigMapV1(this, "Last", {
      ...{ provider, dependsOn },
      metadata: { name: LEDGER_NAME, namespace },
      lifecycle: { postcondition: [postcondition] },
    });
  }

  /** Adds the write, once the namespace exists. */
  write(home: TerraformResource): TerraformResource {
    const { namespace, provider } = this.props;
    const mark = Lazy.stringValue({ produce: () => (this.partial ? "" : REMOVED) });
    const former = expr`{for name, line in merge(${this.memory.asString}, ${this.check}.data) : name => startswith(line, ${REMOVED}) ? line : "\${${mark}}\${line}"}`;
    return new ConfigMapV1(this, "Versions", {
      provider,
      dependsOn: [home],
      metadata: { name: LEDGER_NAME, namespace, labels: MANAGED_BY },
      data: Token.asStringMap(expr`merge(${former}, ${this.wanted})`),
    });
  }
}
