import { TerraformLocal } from "cdktf";
import type { Construct } from "constructs";
import type { Expression } from "./expression";

/** An expression as a public attribute: through a local, another stack can refer to it too. */
export function share(scope: Construct, id: string, value: Expression): string {
  return new TerraformLocal(scope, id, value).asString;
}
