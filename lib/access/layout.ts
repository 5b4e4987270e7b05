import type { Rights } from "./facts";
import type { AccessAdmin, AccessUser } from "./props";

/** Where things are in Kubernetes and in Vault: the part that other systems depend on. */

/** The last segment of the management account's Vault path, whatever its username. */
export const ADMIN = "admin";

type WithDefaults<T, Keys extends keyof T> = T & Required<Pick<T, Keys>>;
type User = WithDefaults<AccessUser, "version" | "rotation">;
type Admin = WithDefaults<AccessAdmin, "version" | "username">;

/** A user, or the management account in the shape of one. */
export interface Holder extends User {
  /** The name in the file and the last segment of the Vault path. */
  readonly key: string;
  readonly username: string;
}

/** One ServiceAccount of a holder. */
export interface Generation {
  /** Part of the Terraform address. Overlapping versions take turns in the two slots. */
  readonly slot: "A" | "B";
  readonly version: number;
  readonly accountName: string;
}

export function accessNamespace(name: string): string {
  return `${name}-access`;
}

/** The name of a holder's bindings, and of the roles for their own rules. */
export function bindingName(namespace: string, username: string): string {
  return `${namespace}:${username}`;
}

/** The Vault path above the entries, without the mount. */
export function vaultFolder(access: {
  provider: string;
  cloudAccount: string;
  requesterId: string;
}): string {
  return `${access.provider}/${access.cloudAccount}/${access.requesterId}`;
}

/** Where Vault describes the mount that a path is in. */
export function mountInfoPath(path: string): string {
  return `sys/internal/ui/mounts/${path}`;
}

export function holdersOf({
  users,
  admin,
}: {
  users: Record<string, User>;
  admin?: Admin;
}): Holder[] {
  const holders = Object.entries(users).map(([key, user]) => ({ ...user, key, username: key }));
  const rights = { clusterRole: "cluster-admin", clusterWide: true, rotation: "revoke" } as const;
  return admin ? [...holders, { ...admin, ...rights, key: ADMIN }] : holders;
}

export function grantsOf({ clusterRole, rules, namespaces, clusterWide }: Holder): Rights[] {
  return [{ clusterRole, rules, namespaces, clusterWide }];
}

/** The holder's accounts, the delivered one first. */
export function generationsOf(holder: Holder): [Generation, ...Generation[]] {
  const { username, version } = holder;
  if (holder.rotation === "revoke") return [{ slot: "A", version, accountName: username }];
  const at = (number: number): Generation => ({
    slot: number % 2 === 1 ? "A" : "B",
    version: number,
    accountName: `${username}-v${number}`,
  });
  return version === 1 ? [at(1)] : [at(version), at(version - 1)];
}

export function adoptedSecretOf(account: {
  adoptSecret?: string;
  version: number;
}): string | undefined {
  return account.version === 1 ? account.adoptSecret : undefined;
}

/** The overlapping user who would get an account of this name, and at which version. */
export function overlapOf(accountName: string): { owner: string; version: number } | undefined {
  const [, owner, version] = /^(.+)-v([1-9]\d*)$/.exec(accountName) ?? [];
  return owner === undefined ? undefined : { owner, version: Number(version) };
}
