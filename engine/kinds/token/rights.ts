import type { Rights, TokenFacts } from "../../../lib/access/facts";
import { allows, requestsOf, routeToTokens } from "../../../lib/access/token-reach";
import type { ResourceRequest, Rules } from "../../../lib/access/token-reach";
import { subjectOf } from "../../../lib/kubernetes/token-claims";
import { shellLine } from "../../../stacks/command-lines";
import { fullName, isManaged } from "../../clients/metadata";
import type { Metadata } from "../../clients/metadata";
import type { Advice } from "../../target";
import type { Finding, Thing } from "../kind";
import { groupsOf } from "./rbac";
import type { Binding, Rbac } from "./rbac";
import { powerOf, powersOf, reachOf } from "./reach";
import type { Held } from "./recorded";

const where = (namespace?: string): string => (namespace ? `in ${namespace}` : "cluster-wide");

export function deleteCommand(type: string, { namespace, name }: Metadata): string {
  return shellLine("kubectl", "delete", type, ...(namespace ? ["-n", namespace] : []), name);
}

/** A request that `rules` allow, and `others` do not. One with no name stands for every object. */
function beyond(rules: Rules, others: Rules): ResourceRequest | undefined {
  return rules
    .flatMap(requestsOf)
    .find((each) => !allows(others, { ...each, name: each.name ?? "" }));
}

/** How the binding for one grant in one place differs from what is wanted. */
function grantFinding(
  { clusterRole, rules }: Rights,
  namespace: string | undefined,
  binding: Binding | undefined,
  { deploy }: Advice,
): Finding | undefined {
  const place = where(namespace);
  if (clusterRole && binding?.role === clusterRole) {
    const problem = `has the role ${clusterRole} ${place}, which does not exist`;
    return binding.rules
      ? undefined
      : { problem, remedy: `create it, or name another and ${deploy}` };
  }
  const held = binding?.rules ?? [];
  const extra = beyond(held, rules ?? []);
  const missing = rules && beyond(rules, held);
  const problem = [
    binding && binding.role !== binding.metadata.name && `still has the role ${binding.role}`,
    extra && `can still ${extra.verb} ${extra.resource}`,
    missing && `cannot ${missing.verb} ${missing.resource}`,
    !rules && `lacks the role ${clusterRole}`,
  ].find(Boolean);
  return problem ? { problem: `${problem} ${place}`, remedy: deploy } : undefined;
}

function extraFinding(binding: Binding, remedy: string): Finding {
  const { metadata, role, rules = [] } = binding;
  const route = routeToTokens(rules);
  const can = route ? `, and can ${route.verb} ${route.resource} ${where(metadata.namespace)}` : "";
  const problem = `also has the role ${role} ${where(metadata.namespace)}, by the binding ${metadata.name}${can}`;
  return { problem, remedy };
}

/** A binding for all accounts or all users is the cluster's policy, unless it leads to the tokens. */
function openDoors({ namespace: home, grants }: TokenFacts, rbac: Rbac): Binding[] {
  const [, ...everyone] = groupsOf(home);
  const doors = rbac.bindingsOf(everyone).filter((each) => reachOf([powerOf(each)], home, rbac));
  const own = doors.length > 0 ? grants.flatMap((grant) => powersOf(grant, rbac)) : [];
  return reachOf(own, home, rbac) ? [] : doors;
}

/** Every way in which the cluster's bindings give a holder more or less than is wanted. */
export function compareRights(
  { facts, recorded }: Thing<"token", Held>,
  rbac: Rbac,
  advice: Advice,
): Finding[] {
  const { namespace: home, account, formerAccount } = facts;
  const accounts = [account, formerAccount ?? []].flat().map((name) => subjectOf(home, name));
  const found = new Map(
    rbac
      .bindingsOf([...accounts, groupsOf(home)[0]])
      .map((each) => [fullName(each.metadata), each]),
  );

  const ofGrants = facts.grants.flatMap((grant) =>
    [...new Set(grant.namespaces ?? [undefined])].flatMap((namespace) => {
      const key = fullName({ namespace, name: facts.binding });
      const binding = found.get(key);
      found.delete(key);
      const guest = binding?.subjects.find((each) => !accounts.includes(each));
      const shared = { problem: `shares the binding ${key} with ${guest}`, remedy: advice.deploy };
      const own = binding?.subjects.includes(accounts[0] ?? "") ? binding : undefined;
      return [grantFinding(grant, namespace, own, advice) ?? [], guest ? shared : []].flat();
    }),
  );

  const deployed = new Map(recorded.flatMap(({ held }) => held.bindings));
  const ofExtras = [...found.values(), ...openDoors(facts, rbac)].flatMap((binding) => {
    const { metadata } = binding;
    // An app may bind a holder to further roles itself.
    if (deployed.get(fullName(metadata)) === "app") return [];
    const type = metadata.namespace ? "rolebinding" : "clusterrolebinding";
    const byHand = `take it out of the binding, or run ${deleteCommand(type, metadata)}`;
    const isOurs = isManaged(metadata) && metadata.name.startsWith(`${home}:`);
    const isKnown = deployed.has(fullName(metadata)) || metadata.name !== facts.binding;
    const remedy = !isOurs ? byHand : isKnown ? advice.deploy : (advice.clear ?? byHand);
    const leaked = reachOf([powerOf(binding)], home, rbac) && !isOurs;
    return extraFinding(
      binding,
      `${remedy}${leaked ? "; then rotate every token with --all --revoke" : ""}`,
    );
  });
  return [...ofExtras, ...ofGrants];
}
