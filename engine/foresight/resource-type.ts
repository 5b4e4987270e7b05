import type { Systems } from "../systems";
import type { Fields } from "./fields";
import type { Attributes } from "./values";

/** What a provider does with one type of resource in a plan. */
export interface ResourceType {
  /** The version of its schema. A state with another would be upgraded first. */
  readonly version: number;
  readonly fields: Fields;
  /** Arguments that no plan compares. */
  readonly writeOnly?: string[];
  /** The state's attributes as expressions see them, where the two differ. */
  decode?(stored: Attributes): Attributes;
  /** The attributes that a refresh reads, or nothing if the object is gone. */
  read?(recorded: Attributes, systems: Systems): Promise<Attributes | undefined>;
  /** Words for the attributes that have drifted. */
  describe?(changed: string[], real: Attributes, recorded: Attributes): string;
  /** What references may use. `fields` must hold each of these to the real object. */
  expose?(recorded: Attributes): Attributes;
}
