import type { Construct } from "constructs";
import { ADMIN } from "../lib/access/layout";
import type { AccessStack } from "./access-stack";
import { addStack } from "./add-stacks";
import type { StackRef } from "./catalog";
import type { Project } from "./config/project";
import { Connection } from "./connection";
import { KeyturnStack } from "./keyturn-stack";
import { addOvhProvider, addTlsProvider, addVaultProvider } from "./providers";

/**
 * The stack for a run that targets some of its entries. An access stack keeps only those, as Terraform
 * takes far longer to load 500 users than to rotate one.
 */
export function addStackFor(
  scope: Construct,
  project: Project,
  ref: StackRef,
  names: Set<string>,
): KeyturnStack {
  if (ref.kind !== "access" || !ref.cluster.access) return addStack(scope, project, ref);
  const { users, admin, ...rest } = ref.cluster.access;
  const access = {
    ...rest,
    admin: names.has(ADMIN) ? admin : undefined,
    users: Object.fromEntries(Object.entries(users).filter(([name]) => names.has(name))),
  };
  const stack = addStack(scope, project, {
    ...ref,
    cluster: { ...ref.cluster, access },
  }) as AccessStack;
  if (stack.access) stack.access.ledger.partial = true;
  return stack;
}

/** The stack for a destroy. With no resources in it, no guard or lookup can stop that. */
export function addEmptyStack(
  scope: Construct,
  project: Project,
  ref: StackRef,
  needs: (provider: string) => boolean,
): KeyturnStack {
  if (ref.kind === "certificates") return addStack(scope, project, ref);
  const stack = new KeyturnStack(scope, ref.name, project);
  const connection = new Connection(stack, ref);
  if (needs("kubernetes")) connection.addKubernetesProvider();
  if (needs("helm")) connection.addHelmProvider();
  if (needs("aws") && ref.cluster.eks) connection.addAwsProvider(ref.cluster.eks);
  if (needs("ovh")) addOvhProvider(stack, ref.cluster.ovh?.endpoint);
  if (needs("vault")) addVaultProvider(stack);
  if (needs("tls")) addTlsProvider(stack);
  return stack;
}
