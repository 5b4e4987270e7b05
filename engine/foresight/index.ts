import type { Systems } from "../systems";
import { blocksOf } from "../terraform/configuration";
import type { Configuration } from "../terraform/configuration";
import type { State, StoredResource } from "../terraform/state";
import { Forecast } from "./forecast";
import { timestampOf } from "./functions";
import { refresh } from "./refresh";
import { PROVIDER_MAJORS } from "./types";

const SECTIONS = [
  ...["//", "terraform", "provider", "variable", "locals", "output"],
  ...["resource", "data", "ephemeral", "import"],
];

/** It opens without fault while its account is there. */
const TOKEN_REQUEST = "kubernetes_token_request_v1";

export interface Difference {
  /** How the real object differs from the state, if it does. It holds no value. */
  readonly drift?: string;
}

/** The resources that have an instance, by address. */
function storedIn(state: State): Map<string, StoredResource> {
  return new Map(
    state.stored
      .filter(({ mode, instances }) => mode === "managed" && instances.length > 0)
      .map((each) => [`${each.module ? `${each.module}.` : ""}${each.type}.${each.name}`, each]),
  );
}

function hasUnknownProvider({ terraform }: Configuration): boolean {
  const required = (terraform?.required_providers ?? {}) as Record<string, { version?: string }>;
  return Object.entries(PROVIDER_MAJORS).some(
    ([name, major]) => name in required && !required[name]?.version?.startsWith(`~> ${major}.`),
  );
}

/** Whether there is something, such as a `moved` block, that could bear on any address. */
function hasUnknownParts(configuration: Configuration): boolean {
  return (
    Object.keys(configuration).some((section) => !SECTIONS.includes(section)) ||
    Object.keys(configuration.ephemeral ?? {}).some((type) => type !== TOKEN_REQUEST) ||
    hasUnknownProvider(configuration)
  );
}

/**
 * Every address for which a full plan might show a change or an error, or whose record is out of date.
 * That includes whatever could not be read. `systems` must lead where the configuration's providers do.
 */
export async function findDifferences(
  configuration: Configuration,
  state: State,
  systems: Systems,
): Promise<Map<string, Difference>> {
  const { locals = {}, output = {}, import: imports = [] } = configuration;
  const [sources, stored] = [blocksOf(configuration, "data"), storedIn(state)];
  const blocks = new Map([...blocksOf(configuration, "resource"), ...sources]);
  const addresses = [...new Set([...blocks.keys(), ...stored.keys()])];
  const outputs = Object.keys({ ...output, ...state.outputs });
  const asOutput = (name: string): string => `output.${name}`;
  const everything = (): Map<string, Difference> =>
    new Map([...addresses, ...outputs.map(asOutput)].map((address) => [address, {}]));
  if (stored.size === 0 || hasUnknownParts(configuration)) return everything();

  const look = await refresh(stored, sources, systems);
  const forecast = new Forecast({ blocks, locals, stored, look, now: timestampOf(Date.now()) });
  const listed = [
    ...addresses.filter((address) => !forecast.isSettled(address)),
    ...imports.map(({ to }) => to).filter((address) => !stored.has(address)),
    ...outputs
      .filter((name) => !forecast.isOutputSettled(output[name], state.outputs[name]))
      .map(asOutput),
  ];
  // Terraform also works out a local that nothing uses, and stops if that fails.
  if (
    listed.length === 0 &&
    !Object.keys(locals).every((name) => forecast.isSettled(`local.${name}`))
  )
    return everything();
  return new Map(
    listed.map((address) => {
      const drift = forecast.driftOf(address);
      return [address, drift ? { drift } : {}];
    }),
  );
}
