import type { KindName } from "../../lib/rotation/manifest";
import { EFFECT_TYPES } from "./effect";
import type { Effect } from "./effect";

/** The sentences that a plan and a comparison of two files share. */

const PARTS: Record<KindName, string> = {
  token: "",
  acm: "",
  certificate: "'s certificate",
  ca: "'s CA",
  "api-path": "'s API path",
};

/** `rest` continues a sentence that starts with the name. */
export function about(type: Effect["type"], name: string, rest: string): Effect {
  return { type, name, text: name + rest };
}

export function added(name: string): Effect {
  return about("add", name, " is added");
}

export function removed(name: string, kind: KindName): Effect {
  return about("remove", name, ` is removed${kind === "token" ? ", and the token dies" : ""}`);
}

export function versionEffects(name: string, kind: KindName, from: number, to: number): Effect[] {
  if (from === to) return [];
  return from < to
    ? [about("rotate", name, `${PARTS[kind]} rotates ${from} → ${to}`)]
    : [about("change", name, `${PARTS[kind]} is lowered ${from} → ${to}, which a deploy refuses`)];
}

export function tokenDies(name: string): Effect {
  return about("rotate", name, "'s current token dies, and a new one replaces it");
}

export function adopted(name: string): Effect {
  return about("add", name, " is adopted");
}

/** A gain, for whoever may read the new folder. It leaves out the last segment, so that users share a line. */
export function entryMoves(name: string, from: string, to: string): Effect {
  return about("gain", name, `'s token goes to the readers of ${to}/ instead of ${from}/ in Vault`);
}

/** Each once, and gains first. */
export function inOrder(effects: Effect[]): Effect[] {
  const distinct = new Map(effects.map((effect) => [effect.text, effect]));
  const rank = ({ type }: Effect): number => EFFECT_TYPES.indexOf(type);
  return [...distinct.values()].sort((a, b) => rank(a) - rank(b));
}
