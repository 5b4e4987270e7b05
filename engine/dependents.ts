import pMap from "p-map";
import { discover } from "./clients/discovery";
import type { ApiResource } from "./clients/discovery";
import { fullName, isManaged, someOf } from "./clients/metadata";
import type { Listed, Metadata } from "./clients/metadata";
import { kindOf } from "./kinds";
import type { Systems } from "./systems";
import type { State } from "./terraform/state";
import type { Found } from "./views";

/** What is not keyturn's, and would be harmed by destroying something that is. */

/** What Kubernetes puts into every namespace, or derives from other objects. */
const AUTOMATIC = /^(events|endpoints) |^serviceaccounts default$|^configmaps kube-root-ca\.crt$/;
const CONTROLLER_TYPES =
  /^( services|networking\.k8s\.io ingresses|gateway\.networking\.k8s\.io gateways|\S+\.k8s\.aws .+)$/;
const CONTROLLER_FINALIZER = /(^|\.)(ingress|service|elbv2|gateway|aga)\.k8s\.aws\//;

async function objectsOf(
  systems: Systems,
  types: ApiResource[],
  within = "",
): Promise<(Metadata & { type: ApiResource })[]> {
  const list = async (type: ApiResource) => {
    const path = `${type.base}${within}/${type.name}`;
    const items = await systems.list<Listed>(undefined, path, { metadataOnly: true });
    return items.map(({ metadata }) => ({ ...metadata, type }));
  };
  const stored = types.filter(({ verbs }) => verbs.includes("list") && verbs.includes("delete"));
  return (await pMap(stored, list, { concurrency: 8 })).flat();
}

/** What would go with a namespace, and is not this stack's. In an access namespace, all of keyturn's is. */
export async function foreignObjectsIn(
  namespace: string,
  state: State,
  systems: Systems,
  isAccess: boolean,
): Promise<string[]> {
  const { resources, silent } = await discover(systems);
  const types = resources.filter(({ namespaced }) => namespaced);
  const uids = new Set(state.objects().map(({ uid }) => uid));
  const releases = state
    .instances<{ name: string }>("helm_release")
    .map((each) => each.attributes.name);
  const foreign = (await objectsOf(systems, types, `/namespaces/${namespace}`)).filter(
    (each) =>
      !uids.has(each.uid) &&
      !each.ownerReferences?.length &&
      !AUTOMATIC.test(`${each.type.name} ${each.name}`) &&
      !(isAccess && isManaged(each)) &&
      !(each.labels?.owner === "helm" && releases.includes(each.labels.name ?? "")),
  );
  return [
    ...foreign.map(({ type, name }) => `${type.kind} ${name}`),
    ...silent.map((group) => `whatever ${group} has, which did not answer`),
  ];
}

/** Only the controller deletes a load balancer, so it must outlive whatever has one. */
export async function refuseLoadBalancers(systems: Systems): Promise<void> {
  const { resources } = await discover(systems);
  const types = resources.filter(({ group, name }) => CONTROLLER_TYPES.test(`${group} ${name}`));
  const served = (await objectsOf(systems, types))
    .filter(({ finalizers = [] }) => finalizers.some((each) => CONTROLLER_FINALIZER.test(each)))
    .map((each) => `${each.type.kind} ${fullName(each)}`);
  if (served.length === 0) return;
  throw new Error(
    `The controller still serves ${someOf(served)}, whose load balancers would be orphaned. Delete those first, or leave the controller running with --forget.`,
  );
}

export async function refuseInUse(doomed: Found[], systems: Systems): Promise<void> {
  const faultOf = async (each: Found): Promise<string[]> => {
    const users = (await kindOf(each).usersOf?.(each, systems)) ?? [];
    return users.length > 0 ? [`${each.location} is in use by ${someOf(users)}.`] : [];
  };
  const faults = (await pMap(doomed, faultOf, { concurrency: 4 })).flat();
  if (faults.length === 0) return;
  throw new Error(
    `${faults.join("\n")}\nMove those to another certificate first. To rotate, add one under a new name.`,
  );
}
