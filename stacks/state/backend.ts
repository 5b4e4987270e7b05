import { TerraformBackend, TerraformRemoteState } from "cdktf";
import type { Construct } from "constructs";
import { join } from "node:path";
import { literals } from "../../lib/core/expression";
import type { Project } from "../config/project";
import { privateFolder } from "../folders";

/** One stack's state, as the arguments of one of Terraform's backends. */
export interface StateLocation {
  readonly type: string;
  readonly config: Record<string, unknown>;
}

export function stateLocation(project: Project, stack: string): StateLocation {
  const path = join(privateFolder(project, "state"), `${stack}.tfstate`);
  return { type: "local", config: { path } };
}

/** Reads another stack's outputs. */
export class StackOutputs extends TerraformRemoteState {
  constructor(scope: Construct, id: string, { type, config }: StateLocation) {
    super(scope, id, type, literals(config));
  }
}

export class StateBackend extends TerraformBackend {
  constructor(
    scope: Construct,
    private readonly location: StateLocation,
  ) {
    super(scope, "backend", location.type);
  }

  getRemoteStateDataSource(scope: Construct, id: string): TerraformRemoteState {
    return new StackOutputs(scope, id, this.location);
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    // Terraform reads a backend's arguments as plain text, so nothing here is escaped.
    return { ...this.location.config };
  }
}
