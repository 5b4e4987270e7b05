import { TerraformResource } from "cdktf";
import type { TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";

/** A resource given by its arguments in Terraform's own spelling, for a type without bindings. */
export class PlainResource<Arguments extends object> extends TerraformResource {
  constructor(
    scope: Construct,
    id: string,
    terraformResourceType: string,
    private readonly args: Arguments,
    meta: TerraformMetaArguments = {},
  ) {
    super(scope, id, { terraformResourceType, ...meta });
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { ...this.args } as Record<string, unknown>;
  }
}
