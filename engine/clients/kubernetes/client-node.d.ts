// The part of @kubernetes/client-node that scripts/build.ts bundles as "#client-node".
import type { RequestOptions } from "node:https";

export class KubeConfig {
  loadFromString(text: string): void;
  applyToHTTPSOptions(options: RequestOptions): Promise<void>;
}

/** The library's YAML parser. With `json`, a repeated key is allowed, as it is by kubectl. */
export function loadYaml(text: string, options: { json: boolean }): unknown;
