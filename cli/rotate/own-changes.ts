import type { PlannedChange } from "../terraform/plan-text";
import type { StackRun } from "../terraform/stack-run";

/** Whatever happens to these is the rotation. A Pepr module's API path has a version of its own. */
const REMADE = /^(terraform_data|tls_|vault_|aws_acm_)(?!.*_ApiPath(Anchor|Seed)_)/;
/** And to these, where they are a user's. */
const REMADE_FOR_USERS = /^kubernetes_(service_account|secret|config_map)_v1$/;
/** Only their subjects can change in place, as when overlapping accounts take turns. */
const BINDING = /role_binding_v1$/;
/** The arguments through which a certificate reaches its server and the API server. */
const CARRIES_CERTIFICATE =
  /^(data|set_sensitive|values\.2)(\.|$)|ca_bundle$|keyturn\.dev\/certificate$/;

/** The paths at which a resource will differ, as far as the plan knows. */
function differences(
  before: unknown,
  after: unknown,
  unknown: unknown,
  path: string[] = [],
): string[] {
  if (unknown === true) return [];
  const isBranch = (value: unknown): boolean => typeof value === "object" && value !== null;
  if (!isBranch(before) && !isBranch(after)) {
    return (before ?? "") === (after ?? "") ? [] : [path.join(".")];
  }
  const at = (value: unknown, key: string): unknown =>
    (value as Record<string, unknown> | null)?.[key];
  return Object.keys({ ...(before as object), ...(after as object) }).flatMap((key) =>
    differences(at(before, key), at(after, key), at(unknown, key), [...path, key]),
  );
}

/** The changes that are not the rotation of the resources at `own`, but some edit that is pending. */
export async function foreignChanges(
  run: StackRun,
  changes: PlannedChange[],
  own: Set<string>,
  ofUsers: boolean,
): Promise<PlannedChange[]> {
  const doubtful = changes.filter(({ resource, type, action }) => {
    const forUsers = REMADE_FOR_USERS.test(type) || (BINDING.test(type) && action === "update");
    return !own.has(resource) || !(REMADE.test(resource) || (ofUsers && forUsers));
  });
  if (ofUsers || doubtful.length === 0) return doubtful;

  const details = new Map(
    (await run.inspect({ targets: [...own] })).resource_changes?.map((c) => [c.address, c.change]),
  );
  return doubtful.filter(({ address, resource, action }) => {
    const { before, after, after_unknown } = details.get(address) ?? {};
    const paths = differences(before, after, after_unknown);
    return (
      !own.has(resource) || action !== "update" || !paths.every((p) => CARRIES_CERTIFICATE.test(p))
    );
  });
}
