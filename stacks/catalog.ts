import picomatch from "picomatch";
import { ADMIN } from "../lib/access/layout";
import { suggest } from "../lib/core/validation";
import type { KindName } from "../lib/rotation/manifest";
import type { ClusterSettings } from "./config/cluster-schema";
import { InputError } from "./config/errors";
import type { Settings } from "./config/schema";

/** Which stacks a configuration has, what is in them, and in which order they deploy. */

/** A user, a webhook, the controller or a certificate: a place in the file that has versions. */
export interface FileEntry {
  /** What `keyturn rotate` and the manifest call it. */
  readonly name: string;
  /** Another name that may be typed for it. */
  readonly alias?: string;
  /** Below its stack's section. */
  readonly path: string[];
  readonly kinds: KindName[];
}

interface StackKind {
  /** The key of a cluster that the stack comes from. */
  readonly section: keyof ClusterSettings;
  /** The stack of the same cluster that must be deployed first, where there is one. */
  readonly needs?: "cluster";
  entries(cluster: ClusterSettings): FileEntry[];
}

const TLS: KindName[] = ["certificate", "ca"];

/** In the order of deploying. */
const CLUSTER_STACKS = {
  cluster: { section: "ovh", entries: () => [] },
  access: {
    section: "access",
    needs: "cluster",
    entries: ({ access }) =>
      [
        ...Object.keys(access?.users ?? {}).map((name) => ({ name, path: ["users", name] })),
        ...(access?.admin ? [{ name: ADMIN, alias: access.admin.username, path: [ADMIN] }] : []),
      ].map((entry) => ({ ...entry, kinds: ["token"] })),
  },
  "load-balancer": {
    section: "loadBalancerController",
    needs: "cluster",
    entries: () => [{ name: "controller", path: [], kinds: TLS }],
  },
  webhooks: {
    section: "webhooks",
    needs: "cluster",
    entries: ({ webhooks = {} }) =>
      Object.entries(webhooks).map(([name, { pepr }]) => ({
        name,
        path: [name],
        kinds: pepr === undefined ? TLS : [...TLS, "api-path"],
      })),
  },
} satisfies Record<string, StackKind>;

export type ClusterStackKind = keyof typeof CLUSTER_STACKS;
const KINDS = Object.keys(CLUSTER_STACKS) as ClusterStackKind[];

function hasStack(cluster: ClusterSettings, kind: ClusterStackKind): boolean {
  const { section } = CLUSTER_STACKS[kind];
  return (kind === "cluster" ? cluster.ovh?.region : cluster[section]) !== undefined;
}

export interface ClusterStackRef {
  readonly name: string;
  readonly kind: ClusterStackKind;
  readonly clusterName: string;
  readonly cluster: ClusterSettings;
}

export const CERTIFICATES = "certificates";

export type StackRef = ClusterStackRef | { readonly name: string; readonly kind: "certificates" };

export function stackName(clusterName: string, kind: ClusterStackKind): string {
  return `${clusterName}-${kind}`;
}

export function stacksOf(settings: Settings): StackRef[] {
  const stacks: StackRef[] = Object.entries(settings.clusters).flatMap(([clusterName, cluster]) =>
    KINDS.filter((kind) => hasStack(cluster, kind)).map((kind) => ({
      name: stackName(clusterName, kind),
      kind,
      clusterName,
      cluster,
    })),
  );
  return settings.certificates ? [...stacks, { name: CERTIFICATES, kind: CERTIFICATES }] : stacks;
}

/** The stacks that must be deployed before this one. */
export function prerequisitesOf(ref: StackRef): string[] {
  if (ref.kind === CERTIFICATES) return [];
  const { needs }: StackKind = CLUSTER_STACKS[ref.kind];
  return needs && hasStack(ref.cluster, needs) ? [stackName(ref.clusterName, needs)] : [];
}

/** Sorts a cluster's stacks into the order of deploying. Destroying takes the reverse. */
export function byDeployOrder(a: { kind: string }, b: { kind: string }): number {
  return (KINDS as string[]).indexOf(a.kind) - (KINDS as string[]).indexOf(b.kind);
}

/** The key of the file that a stack comes from. */
export function sectionOf({
  kind,
  clusterName = "",
}: {
  kind: string;
  clusterName?: string;
}): string[] {
  if (kind === CERTIFICATES) return [CERTIFICATES];
  return ["clusters", clusterName, CLUSTER_STACKS[kind as ClusterStackKind].section];
}

export function entriesOf({ certificates = {} }: Settings, ref: StackRef): FileEntry[] {
  if (ref.kind !== CERTIFICATES) return CLUSTER_STACKS[ref.kind].entries(ref.cluster);
  return Object.keys(certificates).map((name) => ({ name, path: [name], kinds: ["acm"] }));
}

export function pick<T extends { name: string }>(what: string, name: string, from: T[]): T {
  const found = from.find((each) => each.name === name);
  if (found) return found;
  const known = from.map((each) => each.name);
  throw new InputError(`There is no ${what} "${name}"; ${suggest(name, known)}`);
}

/** Whether a name stands for several, with `*` for any text and `?` for one character. */
export function isPattern(name: string): boolean {
  return /[*?]/.test(name);
}

/** What a name or a pattern stands for, which must be something. */
export function matching<T extends { name: string }>(what: string, name: string, from: T[]): T[] {
  if (
    /\.(json|ya?ml|md|out)$|^node_modules$/.test(name) &&
    !from.some((each) => each.name === name)
  )
    throw new InputError(
      `There is no ${what} "${name}". If the shell made that of a *, write '*'.`,
    );
  if (!isPattern(name)) return [pick(what, name, from)];
  const matches = picomatch(name, {
    dot: true,
    nobrace: true,
    nobracket: true,
    noext: true,
    nonegate: true,
  });
  const found = from.filter((each) => matches(each.name));
  if (found.length > 0) return found;
  const known = from.map((each) => each.name);
  throw new InputError(`No ${what} matches "${name}"; ${suggest(name, known)}`);
}

/** The stacks that the names and patterns stand for, in the order of deploying, or all when there is none. */
export function selectStacks<T extends { name: string }>(all: T[], names: string[] = []): T[] {
  const picked = new Set(names.flatMap((name) => matching("stack", name, all)));
  return all.filter((stack) => names.length === 0 || picked.has(stack));
}
