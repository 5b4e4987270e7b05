import type { Systems } from "../systems";
import { blocksOf } from "../terraform/configuration";
import type { Configuration } from "../terraform/configuration";
import type { State } from "../terraform/state";

export interface Difference {
  /** How the real object differs from the state, if it does. It holds no value. */
  readonly drift?: string;
}

/** Every address for which a full plan might show a change or an error. */
export function findDifferences(
  configuration: Configuration,
  state: State,
  systems: Systems,
): Promise<Map<string, Difference>> {
  void systems;
  const addresses = [
    ...blocksOf(configuration, "resource").keys(),
    ...blocksOf(configuration, "data").keys(),
    ...state.addresses,
    ...Object.keys({ ...configuration.output, ...state.outputs }).map((name) => `output.${name}`),
  ];
  return Promise.resolve(new Map(addresses.map((address) => [address, {}])));
}
