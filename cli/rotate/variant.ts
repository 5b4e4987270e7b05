import type { App } from "cdktf";
import { ADMIN } from "../../lib/access/layout";
import type { UserSettings } from "../../lib/access/schema";
import { expr } from "../../lib/core/expression";
import { PlainResource } from "../../lib/core/plain-resource";
import { addStack } from "../../stacks/add-stacks";
import type { StackRef } from "../../stacks/catalog";
import type { Project } from "../../stacks/config/project";
import type { KeyturnStack } from "../../stacks/keyturn-stack";
import type { Item } from "../inventory";

/**
 * The stack for a targeted run. An access stack keeps only the given holders, as Terraform takes far
 * longer to load 500 users than to rotate one.
 */
export function variantFor(
  app: App,
  project: Project,
  ref: StackRef,
  items: Item[],
  shape?: Partial<UserSettings>,
): KeyturnStack {
  if (ref.kind !== "access" || !ref.cluster.access) return addStack(app, project, ref);
  const names = new Set(items.map(({ name }) => name));
  const { users, admin, ...rest } = ref.cluster.access;
  const access = {
    ...rest,
    admin: names.has(ADMIN) ? admin : undefined,
    users: Object.fromEntries(
      Object.entries(users)
        .filter(([name]) => names.has(name))
        .map(([name, user]) => [name, { ...user, ...shape }]),
    ),
  };
  const stack = addStack(app, project, { ...ref, cluster: { ...ref.cluster, access } });

  // Should the folder ever outlive a killed run, an apply without -target there must fail.
  const precondition = {
    condition: expr`path.module == ""`.toString(),
    errorMessage: "This is only a part of the stack. Applying it would destroy the other users.",
  };
  new PlainResource(
    stack,
    "partial",
    "terraform_data",
    {},
    { lifecycle: { precondition: [precondition] } },
  );
  return stack;
}
