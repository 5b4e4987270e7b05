import { TerraformOutput, TerraformStack } from "cdktf";
import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { expr } from "../lib/core/expression";
import { Pin } from "../lib/guards/pin";
import type { Project } from "./config/project";
import { projectIdOf } from "./record/file";
import { StateBackend } from "./state/backend";
import { stateLocation } from "./state/location";

export const OTHER_PROJECT =
  'Choose another name or state. If it is this project, restore its .stacks.json, or set "project" there to the first id';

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
    // A local state is in the project's own folder, where no other project looks.
    if (location.type === "local") return;
    new Pin(this, "keyturn_project", {
      pin: "project",
      id: projectIdOf(project),
      remedy: OTHER_PROJECT,
    });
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
