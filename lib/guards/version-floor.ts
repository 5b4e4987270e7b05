import type { Construct } from "constructs";
import { addressOf, expr, isToken, literal } from "../core/expression";
import { PlainResource } from "../core/plain-resource";
import { keyOf } from "./keys";

/** How far back a plan notices. Four revocations of a CA fit; keyturn's own commands notice any step. */
const REACH = 12;

export interface VersionFloorProps {
  /** The prop that holds the version. */
  readonly key: string;
  readonly version: number;
}

/**
 * Stops a plan that lowers a version. No expression can read the state, so this is a marker whose key
 * is the version. After a raise, it is made anew. A marker of a higher version is instead moved down
 * to this key, with its number, which then fails the check.
 */
export class VersionFloor extends PlainResource<object> {
  private constructor(
    scope: Construct,
    id: string,
    private readonly props: VersionFloorProps,
  ) {
    super(scope, id, "terraform_data", { input: props.version });
    this.addOverride("for_each", expr`toset([${String(props.version)}])`);
  }

  /** Nothing for a version that only Terraform knows, since a `moved` block takes no expression. */
  static add(scope: Construct, props: VersionFloorProps): VersionFloor[] {
    return isToken(props.version) ? [] : [new VersionFloor(scope, `Floor-${props.key}`, props)];
  }

  override toTerraform(): object {
    const { key, version } = this.props;
    const message = `${keyOf(this.node.scope ?? this, key)} comes to ${version}, and ${expr`self.input`} is deployed. Pull, or raise it by ${expr`self.input - ${version}`}.`;
    const condition = expr`self.input <= ${version}`.toString();
    const postcondition = [{ condition, errorMessage: literal(message) }];
    this.lifecycle = { ignoreChanges: ["input"], postcondition };

    const marker = (step: number): string => `${addressOf(this)}["${version + step}"]`;
    const moved = Array.from({ length: REACH }, (_, step) => ({
      from: marker(step + 1),
      to: marker(step),
    }));
    return { ...(super.toTerraform() as object), moved };
  }
}
