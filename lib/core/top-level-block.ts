import { TerraformElement } from "cdktf";
import type { Construct } from "constructs";

/** Configuration that cdktf has no class for, or checks by running Terraform at synth. */
export class TopLevelBlock extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly fragment: (logicalId: string) => object,
  ) {
    super(scope, id);
  }

  override toTerraform(): object {
    return this.fragment(this.friendlyUniqueId);
  }
}

/** A `removed` block: if the state holds the resource, Terraform lets go of it without deleting it. */
export function letGo(address: string): object {
  return { from: address, lifecycle: { destroy: false } };
}
