import { keyturnCommand } from "../command-lines";
import type { Place } from "../config/project";
import type { StackRecord } from "./file";

interface Reached {
  readonly eks?: { name: string; region: string; accountId?: string; roleArn?: string };
  readonly ovh?: { kubeId?: string; serviceName: string };
  readonly gke?: { endpoint: string };
  readonly kubeconfig?: { context: string };
}

/** The cluster and the Vault that a stack writes to. How it signs in there may change freely. */
function targetsOf(record: StackRecord): Record<string, string | undefined> {
  const { eks, ovh, gke, kubeconfig } = (record.connection ?? {}) as Reached;
  const vault = (record.vault ?? {}) as { address?: string; namespace?: string };
  return {
    cloud: (eks && "EKS") ?? (ovh && "OVH") ?? (gke && "GKE"),
    "AWS account": eks?.accountId ?? eks?.roleArn?.split(":")[4],
    "OVH project": ovh?.serviceName,
    "EKS cluster": eks && `${eks.name} in ${eks.region}`,
    "OVH cluster": ovh?.kubeId,
    "GKE cluster": gke?.endpoint,
    "kubeconfig context": eks || ovh || gke ? undefined : kubeconfig?.context,
    Vault: vault.address,
    "Vault namespace": vault.namespace,
  };
}

/** Terraform would make everything anew in another cluster or Vault, and leave the old tokens working. */
export function retargetFault(
  place: Place,
  stack: string,
  before: StackRecord,
  now: StackRecord,
): string[] {
  const old = targetsOf(before);
  return Object.entries(targetsOf(now))
    .filter(([what, target]) => target && old[what] && target !== old[what])
    .map(
      ([what, target]) =>
        `${stack} was made for the ${what} ${old[what]}, and now names ${target}. Destroy it there first with "${keyturnCommand(place, "remove", stack)}". If it is the same one, or nothing is deployed, add --forget.`,
    );
}
