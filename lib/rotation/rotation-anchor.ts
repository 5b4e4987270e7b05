import { TerraformResource, TerraformStack, TerraformVariable } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, expr, isToken, literal } from "../core/expression";
import { shortHash, unique } from "../core/names";

const NAME_SAFE = "^[a-z0-9]{1,10}$";

/** A number, a text, a token for either, or a Terraform variable. */
export type Version = number | string | TerraformVariable;

export interface RotationAnchorProps {
  /** Any change of it replaces what the anchor guards. `3` and `"3"` are the same version. */
  readonly version: Version;
}

/**
 * A `terraform_data` that holds a version, and replaces the resources it guards when that changes.
 *
 * Terraform forgets a trigger that was applied without its resource (by `-target`, say), so also
 * put `suffix` into an argument that forces replacement, such as a name.
 */
export class RotationAnchor extends TerraformResource {
  /** The version as text. */
  readonly version: string;

  /** The version in at most 11 lowercase letters and digits: `v3`, or `h` and a hash. */
  readonly suffix: string;

  constructor(scope: Construct, id: string, props: RotationAnchorProps) {
    // Not cdktf's DataResource, which runs `terraform version` for every instance.
    super(scope, id, { terraformResourceType: "terraform_data" });
    const version = typeof props.version === "object" ? props.version.stringValue : props.version;
    if (isToken(version)) {
      const text = expr`tostring(${version})`;
      this.version = text.toString();
      this.suffix =
        expr`can(regex(${NAME_SAFE}, ${text})) ? "v\${${text}}" : "h\${substr(sha256(${text}), 0, 10)}"`.toString();
    } else {
      this.version = String(version).normalize();
      this.suffix = new RegExp(NAME_SAFE).test(this.version)
        ? `v${this.version}`
        : `h${shortHash(this.version)}`;
    }
  }

  /** Replaces these resources whenever the version changes. Their other lifecycle settings stay. */
  guard(...resources: TerraformResource[]): void {
    for (const resource of resources) {
      if (TerraformStack.of(resource) !== this.cdktfStack) {
        throw new Error(
          `${this.node.path} cannot guard ${resource.node.path}, which is in another stack; give that stack its own anchor`,
        );
      }
      const triggers = resource.lifecycle?.replaceTriggeredBy ?? [];
      resource.lifecycle = {
        ...resource.lifecycle,
        replaceTriggeredBy: unique([...triggers, addressOf(this)]),
      };
    }
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { input: literal(this.version) };
  }
}
