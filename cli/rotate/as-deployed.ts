import { namesOf } from "../../lib/acm/schema";
import type { Rights } from "../../lib/access/token-reach";
import { unique } from "../../lib/core/names";
import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { absentRegion, accountsIn, deployedOf, vaultPathsIn } from "../deployed";
import { addressesOf, itemsOf, vaultPathOf } from "../inventory";
import type { Item } from "../inventory";
import { inMemory } from "../terraform/in-memory";
import type { State } from "../terraform/state";
import { variantFor } from "./variant";

/** A rotation must go by what is deployed: the file may have been edited since, above all after a leak. */

interface Named {
  readonly metadata: [{ name: string; namespace?: string }];
}
interface Binding extends Named {
  readonly role_ref: [{ name: string }];
}
interface Role extends Named {
  readonly rule: { api_groups: string[]; resources: string[]; verbs: string[] }[];
}

/** Between them, these have every account, token and entry that a user can have. */
const SHAPES = [undefined, "1h"].map(
  (expiresAfter) =>
    ({ expiresAfter, rotation: "overlap", version: 2, adoptSecret: undefined }) as const,
);

/** An item, and what the state has of it. */
export interface Subject {
  readonly item: Item;
  /** Also of a kind that the file no longer asks for, such as a second account. */
  readonly addresses: string[];
  /** The highest version, if there is any. */
  readonly deployed?: number;
}

export function subjectsOf(
  project: Project,
  ref: StackRef,
  items: Item[],
  state: State,
): Subject[] {
  const inState = new Set(state.addresses);
  if (inState.size === 0) return items.map((item) => ({ item, addresses: [] }));
  const stacks = (ref.kind === "access" ? SHAPES : [undefined]).map((shape) =>
    inMemory((app) => variantFor(app, project, ref, items, shape)),
  );
  return items.map((item) => {
    const possible = unique(stacks.flatMap((stack) => addressesOf(stack, item)));
    const addresses = possible.filter((address) => inState.has(address));
    const versions = deployedOf(state, item, addresses).map(({ version }) => version);
    return { item, addresses, deployed: versions.length > 0 ? Math.max(...versions) : undefined };
  });
}

/** The names that are deployed at a higher version than the file has. */
export function staleNames(project: Project, ref: StackRef, state: State): string[] {
  const subjects = subjectsOf(project, ref, itemsOf(project, ref), state);
  const stale = subjects.filter(({ item, deployed = 0 }) => deployed > item.version);
  return unique(stale.map(({ item }) => item.name));
}

/** The roles or bindings in the state, by the username that ends their names. */
function byUsername<T extends Named>(state: State, kind: string): Map<string, T[]> {
  const grouped = new Map<string, T[]>();
  for (const type of [`kubernetes_${kind}_v1`, `kubernetes_cluster_${kind}_v1`]) {
    for (const { attributes } of state.instances<T>(type)) {
      const username = attributes.metadata[0].name.split(":").at(-1) ?? "";
      grouped.set(username, [...(grouped.get(username) ?? []), attributes]);
    }
  }
  return grouped;
}

/** Each user's rights, by username. */
export function deployedRights(state: State): Map<string, Rights[]> {
  const roles = byUsername<Role>(state, "role");
  const rights = [...byUsername<Binding>(state, "role_binding")].map(([username, bindings]) => {
    const rules = (roles.get(username) ?? []).flatMap(({ rule }) =>
      rule.map(({ api_groups: apiGroups, resources, verbs }) => ({ apiGroups, resources, verbs })),
    );
    const own = bindings.map(({ metadata: [{ name, namespace }], role_ref }) => ({
      ...(namespace ? { namespaces: [namespace] } : { clusterWide: true }),
      ...(role_ref[0].name === name ? { rules } : { clusterRole: role_ref[0].name }),
    }));
    return [username, own] as const;
  });
  return new Map(rights);
}

/** An undeployed edit that would hide among the resources that a rotation remakes anyway. */
export function hiddenEdit(
  { project, ref, state }: { project: Project; ref: StackRef; state: State },
  { item, addresses }: Subject,
): string | undefined {
  const { kind, name, holder } = item;
  const ca =
    kind === "certificate" &&
    itemsOf(project, ref).find((each) => each.kind === "ca" && each.name === name);
  if (ca) {
    const from = deployedOf(state, ca, addresses)[0]?.version ?? ca.version;
    return from === ca.version
      ? undefined
      : `${name}'s caVersion goes from ${from} to ${ca.version}`;
  }
  const certificate = ref.kind === "certificates" && project.settings.certificates?.[name];
  if (certificate) {
    const wanted = namesOf(certificate).join();
    const differs = state
      .instances<{ subject_alternative_names: string[] }>("aws_acm_certificate", addresses)
      .some(({ attributes }) => [...attributes.subject_alternative_names].sort().join() !== wanted);
    if (differs) return `${name} gets other names`;
    const absent = absentRegion(certificate.regions, deployedOf(state, item, addresses));
    return absent && `${name} is new in ${absent}`;
  }
  if (ref.kind !== "access" || !holder) return undefined;
  const path = vaultPathOf(project, ref, name);
  const former = vaultPathsIn(state, addresses).find((each) => each !== path);
  if (former) return `${name} moves from ${former} to ${path}`;
  const single = accountsIn(state, addresses).some((account) => account.name === holder.username);
  return single && holder.rotation === "overlap"
    ? `${name} switches to overlap, which ends the current token`
    : undefined;
}
