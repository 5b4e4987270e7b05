import type { TerraformResource } from "cdktf";
import { addressOf } from "../core/expression";
import { TopLevelBlock } from "../core/top-level-block";

/** Takes an object that exists into the state. cdktf's `importFrom` would run Terraform at synth. */
export function adopt(resource: TerraformResource, id: string): void {
  new TopLevelBlock(resource, "Import", () => ({
    import: [{ to: addressOf(resource), id, provider: resource.provider?.fqn }],
  }));
}
