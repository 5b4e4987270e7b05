import { detachedRoot } from "../../lib/core/cdktf-internals";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import { someOf } from "../clients/metadata";
import { foreignObjectsIn } from "../dependents";
import type { Systems } from "../systems";
import type { State } from "../terraform/state";

/** What a removal lets go of instead of destroying: by address, what it is and why. */
export type Kept = Map<string, string>;

export interface InFile {
  readonly project: Project;
  readonly ref: StackRef;
}

/** The releases that stand for `createNamespaces`. */
function namespaceReleases(
  state: State,
  among?: string[],
): { address: string; name: string; deletes: boolean }[] {
  return state
    .instances<{ description?: string; values?: string[] }>("helm_release", among)
    .flatMap(({ address, attributes: { description, values } }) => {
      const [, name] = /^The namespace (\S+)$/.exec(description ?? "") ?? [];
      return name ? { address, name, deletes: !!values?.[0]?.includes('"keep":false') } : [];
    });
}

/** What the file says to keep, whether or not a deploy has told the state so. */
export function keptByFile({ project, ref }: InFile, state: State): Kept {
  if (ref.kind === "access") {
    const kept = namespaceReleases(state).filter(
      ({ deletes }) => deletes && !ref.cluster.access?.deleteNamespaces,
    );
    return new Map(
      kept.map(({ address, name }) => [address, `namespace ${name}, as the file says`]),
    );
  }
  type Removed = { from: string; lifecycle?: { destroy?: boolean } };
  const stack = addStack(detachedRoot(), project, ref);
  const { removed = [] } = stack.toTerraform() as { removed?: Removed[] };
  return new Map(
    removed
      .filter(({ from, lifecycle }) => lifecycle?.destroy === false && state.has(from))
      .map(({ from }) => [from, `${nameAt(from, state)}, as the file says`]),
  );
}

/** The namespaces that hold something of someone else's. */
export async function keptForOthers(
  state: State,
  systems: Systems,
  isAccess: boolean,
): Promise<Kept> {
  const kept: Kept = new Map();
  for (const { address, name } of state.objects("kubernetes_namespace_v1")) {
    const foreign = await foreignObjectsIn(name, state, systems, isAccess);
    if (foreign.length > 0) kept.set(address, `namespace ${name}, which holds ${someOf(foreign)}`);
  }
  return kept;
}

type Named = Partial<Record<"name" | "path" | "mount" | "arn" | "url", string>> & {
  metadata?: { name?: string; namespace?: string }[];
};

/** What a resource is called on the real system, such as `namespace shop`. Nothing, if only the state has it. */
export function nameAt(address: string, state: State): string | undefined {
  const [type = ""] = address.split(".");
  const { name, path, mount, arn, url, metadata } = state.at<Named>(address)[0]?.attributes ?? {};
  const [namespace] = namespaceReleases(state, [address]);
  if (namespace) {
    return namespace.deletes
      ? `namespace ${namespace.name} with all that is in it, if keyturn created it`
      : undefined;
  }
  const [object] = type.startsWith("kubernetes_") ? (metadata ?? []) : [];
  const called = [object?.namespace ?? mount, object?.name ?? name ?? path ?? url ?? arn]
    .filter(Boolean)
    .join("/");
  if (!called || type === "vault_generic_endpoint") return undefined;
  const kind = type.startsWith("vault_") ? "entry" : type.replace(/^kubernetes_|_v1$/g, "");
  return `${object ? kind.replaceAll("_", "") : kind} ${called}`;
}
