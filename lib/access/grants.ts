import type { TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { addressOf, isToken } from "../core/expression";
import { unique } from "../core/names";
import { Grant } from "../kubernetes/rbac";
import type { Rights } from "./facts";
import { bindingName } from "./layout";

export interface GrantsProps {
  readonly username: string;
  /** The access namespace, and the accounts in it that get the rights. */
  readonly home: string;
  readonly accountNames: string[];
  readonly accountAddresses: string[];
  /** The addresses that prove that a namespace exists. */
  readonly namespaceGate: (namespace: string) => string[];
  readonly provider?: TerraformProvider;
}

/** Gives a holder's accounts a role, in each place where it is to hold. */
export function addGrant(scope: Construct, rights: Rights, props: GrantsProps): Grant[] {
  const { home, namespaceGate } = props;
  const grant = {
    provider: props.provider,
    name: bindingName(home, props.username),
    role: rights.clusterRole ?? rights.rules ?? [],
    accounts: props.accountNames.map((name) => ({ name, namespace: home })),
  };
  const add = (id: string, namespace?: string): Grant => {
    const made = new Grant(scope, id, { ...grant, namespace });
    const { role, binding } = made;
    const gates = namespace ? namespaceGate(namespace) : [];
    if (role) role.dependsOn = [...namespaceGate(home), ...gates];
    // After the accounts, so that no right goes to someone else's of the same name.
    binding.dependsOn = [...props.accountAddresses, ...(role ? [addressOf(role)] : gates)];
    return made;
  };
  if (!rights.namespaces) return [add("Everywhere")];
  return unique(rights.namespaces).map((namespace, index) =>
    add(isToken(namespace) ? `at-${index}` : `in-${namespace}`, namespace),
  );
}
