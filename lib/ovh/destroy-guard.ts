import { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, expr } from "../core/expression";

export interface DestroyGuardProps {
  /** One key for each thing that exists. */
  readonly keys: string[];
  /** Keys that may go. */
  readonly released: string[];
  readonly enabled: boolean;
}

/**
 * Stops a plan in which a key has gone. A resource's own `prevent_destroy` vanishes with its block,
 * so it cannot stop a removal or a rename; that of a `for_each` can.
 */
export class DestroyGuard extends TerraformResource {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: DestroyGuardProps,
  ) {
    const lifecycle = { preventDestroy: props.enabled };
    super(scope, id, { terraformResourceType: "terraform_data", lifecycle });
    this.addOverride("for_each", expr`toset(${props.keys})`);
  }

  override toTerraform(): object {
    const moved = this.props.released
      .filter((key) => !this.props.keys.includes(key))
      .map((key) => ({
        from: `${addressOf(this)}["${key}"]`,
        to: `${addressOf(this)}_released["${key}"]`,
      }));
    return { ...(super.toTerraform() as object), ...(moved.length > 0 && { moved }) };
  }
}
