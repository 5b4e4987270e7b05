import { TerraformOutput, TerraformStack } from "cdktf";
import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { expr } from "../lib/core/expression";
import type { Project } from "./config/project";
import { pinProject } from "./project-pin";
import { StateBackend } from "./state/backend";
import { stateLocation } from "./state/location";

/** What every stack has: its own state, and providers that may take newer minor versions. */
export class KeyturnStack extends TerraformStack {
  constructor(
    scope: Construct,
    name: string,
    readonly project: Project,
  ) {
    super(scope, name);
    const location = stateLocation(project, name);
    new StateBackend(this, location);
    pinProject(this, project, location);
  }

  /** The bindings pin one exact version, which mirrors and lock files seldom have. */
  use<P extends TerraformProvider>(provider: P): P {
    const built = provider.terraformGeneratorMetadata?.providerVersion;
    const range = `~> ${built?.replace(/\.\d+$/, "")}`;
    this.addOverride(
      `terraform.required_providers.${provider.terraformResourceType}.version`,
      range,
    );
    return provider;
  }

  protected output(name: string, value: unknown): void {
    new TerraformOutput(this, name, { value: expr`${value}` });
  }
}
