import { MANAGED_BY } from "../../lib/kubernetes/names";

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly labels?: Record<string, string> | null;
  readonly annotations?: Record<string, string> | null;
  readonly finalizers?: string[];
  readonly ownerReferences?: unknown[];
  readonly deletionTimestamp?: string;
}

export type Listed = { readonly metadata: Metadata };

/** Whether some keyturn made it, which need not be this project. */
export function isManaged({ labels }: Metadata): boolean {
  return Object.entries(MANAGED_BY).every(([key, value]) => labels?.[key] === value);
}

export function fullName({ namespace, name }: Pick<Metadata, "namespace" | "name">): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** A few of many, for a message. */
export function someOf(names: string[], most = 8): string {
  const rest = names.length > most ? ` and ${names.length - most} more` : "";
  return names.slice(0, most).join(", ") + rest;
}
