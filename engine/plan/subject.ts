import type { Thing } from "../kinds/kind";
import type { PlannedChange } from "../terraform/plan-text";
import { addressesIn } from "../views";
import type { Found, Views } from "../views";
import { scopeOf } from "./plain";

/** A user, webhook or certificate, with the changes of their resources. */
export class Subject {
  readonly things: Thing[] = [];
  /** What the state has of it, and the file no longer. */
  readonly departed: Found[] = [];
  changes: PlannedChange[] = [];
  private readonly told = new Set<PlannedChange>();

  /** The one without a name has what belongs to nobody. */
  constructor(readonly name: string) {}

  /** The changes that no effect stands for yet. */
  get untold(): PlannedChange[] {
    return this.changes.filter((change) => !this.told.has(change));
  }

  /** Lets an effect stand for some changes, and says whether there were any. */
  cover(matches: (change: PlannedChange) => boolean): boolean {
    const some = this.changes.filter(matches);
    for (const change of some) this.told.add(change);
    return some.length > 0;
  }
}

/** Gives each change to exactly one subject. */
export function subjectsOf({ things, departed }: Views, changes: PlannedChange[]): Subject[] {
  const subjects = new Map<string, Subject>();
  const named = (name: string): Subject =>
    subjects.get(name) ?? (subjects.set(name, new Subject(name)).get(name) as Subject);
  // Where two have the same address or scope, it is neither's.
  const [byAddress, byScope] = [new Map<string, string>(), new Map<string, string>()];
  const claim = (owners: Map<string, string>, key: string | undefined, name: string): void => {
    if (key) owners.set(key, (owners.get(key) ?? name) === name ? name : "");
  };
  const own = (name: string, all: Pick<Thing, "resources">[]): Subject => {
    for (const { resources } of all) {
      for (const address of addressesIn(resources)) claim(byAddress, address, name);
      claim(byScope, scopeOf(resources.issuer[0] ?? ""), name);
    }
    return named(name);
  };

  for (const thing of things) own(thing.name, [thing, ...thing.recorded]).things.push(thing);
  for (const found of departed) {
    if (!found.name) continue;
    // The state knows a webhook by its Service, and a certificate by its domain.
    const scope = found.kind === "token" ? undefined : scopeOf(found.resources.issuer[0] ?? "");
    own((scope && (byScope.get(scope) || scope)) || found.name, [found]).departed.push(found);
  }
  for (const change of changes) {
    const scope = scopeOf(change.resource);
    // The manifest lists only what rotates. A Service, or a binding that goes, is known by its scope.
    const owner = scope && (byAddress.get(change.resource) ?? byScope.get(scope) ?? scope);
    named(owner ?? "").changes.push(change);
  }
  return [...subjects.values()];
}
