import type { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { addProjectStacks } from "./add-stacks";
import { ConfigError } from "./config/errors";
import type { KeyturnConfig } from "./config/input";
import { checkSettings } from "./config/project";
import type { Project } from "./config/project";
import { synthesize } from "./synthesize";
import type { Synthesized } from "./synthesize";

/** `keyturn/stacks`: the file's stacks, from a plain object. */

export { ConfigError, InputError } from "./config/errors";
export type {
  AccessConfig,
  ClusterConfig,
  KeyturnConfig,
  StateConfig,
  WebhookConfig,
} from "./config/input";
export type { Synthesized } from "./synthesize";

export interface ConfigOptions {
  /**
   * What paths are relative to. It also gets the output, the record of stacks, and local state.
   * @default - the working folder
   */
  readonly dir?: string;
  /**
   * Sets this configuration's output and state apart from others'. The commands give a file
   * `<id>.json` or `<id>.yaml` the same id.
   * @default - none, as for `keyturn.yaml`
   */
  readonly id?: string;
}

function projectOf(config: KeyturnConfig, { dir = ".", id }: ConfigOptions): Project {
  if (id !== undefined && !/^\w[\w.-]{0,99}$/.test(id)) {
    const message = `${JSON.stringify(id)} cannot be part of a file's name; use letters, digits, "_", "." and "-"`;
    throw new ConfigError("options", [{ path: ["id"], message }]);
  }
  const result = checkSettings(config, resolve(dir));
  if (result.problems) throw new ConfigError(id ?? "config", result.problems);
  mkdirSync(dir, { recursive: true });
  return { settings: result.value, dir: resolve(dir), id: id === "keyturn" ? undefined : id };
}

/** Adds a configuration's stacks to your app, or throws a `ConfigError` that lists every mistake. */
export function addStacks(
  app: Construct,
  config: KeyturnConfig,
  options: ConfigOptions = {},
): TerraformStack[] {
  return addProjectStacks(app, projectOf(config, options));
}

/** Writes a configuration's stacks to its own output folder, and lists them in the order of deploying. */
export function synthesizeConfig(config: KeyturnConfig, options: ConfigOptions = {}): Synthesized {
  return synthesize(projectOf(config, options));
}
