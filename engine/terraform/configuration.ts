import type { TerraformStack } from "cdktf";
import { withoutStackTraces } from "../../lib/core/cdktf-internals";
import type { Manifest } from "../../lib/rotation/manifest";
import { hasten } from "../../stacks/synthesize";

/** One resource, data source or output, by its arguments in Terraform's spelling. */
export type Block = Record<string, unknown>;

type ByTypeAndName = Record<string, Record<string, Block>>;

/** A stack's synthesized JSON. */
export interface Configuration {
  readonly "//"?: { readonly keyturn?: Manifest };
  readonly terraform?: Block;
  readonly resource?: ByTypeAndName;
  readonly data?: ByTypeAndName;
  readonly ephemeral?: ByTypeAndName;
  readonly locals?: Block;
  readonly output?: Record<string, Block>;
  readonly import?: { to: string }[];
  readonly [section: string]: unknown;
}

export const CONFIGURATION_FILE = "cdk.tf.json";

/** The JSON that a synth would write. */
export function configurationOf(stack: TerraformStack): Configuration {
  hasten(stack);
  return JSON.parse(
    JSON.stringify(withoutStackTraces<unknown>(() => stack.toTerraform())),
  ) as Configuration;
}

/** A section's blocks by their addresses, such as `terraform_data.a` and `data.aws_eks_cluster.b`. */
export function blocksOf(
  configuration: Configuration,
  section: "resource" | "data" | "ephemeral",
): Map<string, Block> {
  const prefix = section === "resource" ? "" : `${section}.`;
  return new Map(
    Object.entries(configuration[section] ?? {}).flatMap(([type, blocks]) =>
      Object.entries(blocks).map(([name, block]) => [`${prefix}${type}.${name}`, block] as const),
    ),
  );
}
