import { PEPR_NAMESPACE } from "../lib/pepr/names";
import { createsNamespace } from "../lib/webhook/shared-namespace";
import type { ClusterStackRef } from "./catalog";
import type { Project } from "./config/project";
import { readRecord } from "./record/file";
import type { StackRecord } from "./record/file";

/** Every namespace that a webhooks stack creates or has ever created, and whether it was ever let go. */
export function namespacesOf(
  project: Project,
  ref: ClusterStackRef,
): NonNullable<StackRecord["namespaces"]> {
  const before = new Map(Object.entries(readRecord(project)[ref.name]?.namespaces ?? {}));
  const created = Object.entries(ref.cluster.webhooks ?? {}).flatMap(([name, entry]) => {
    const namespace = entry.pepr === undefined ? (entry.namespace ?? name) : PEPR_NAMESPACE;
    return createsNamespace(namespace, entry) ? namespace : [];
  });
  return Object.fromEntries([
    ...[...before.keys()].map((name) => [name, "letGo"] as const),
    ...created.map((name) => [name, before.get(name) ?? "created"] as const),
  ]);
}
