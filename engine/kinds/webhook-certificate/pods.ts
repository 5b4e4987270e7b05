import { createHash } from "node:crypto";
import type { Served } from "../../../lib/tls/facts";
import type { Systems } from "../../systems";
import type { Finding } from "../kind";

/** The Deployments that serve a webhook's certificate. A chart names its own, so they go by what they mount. */

export interface Server {
  readonly metadata: { name: string; namespace: string; generation?: number };
  readonly spec: {
    replicas?: number;
    paused?: boolean;
    template: {
      metadata?: { annotations?: Record<string, string> };
      spec: { volumes?: { secret?: { secretName?: string } }[] };
    };
  };
  readonly status?: Partial<
    Record<"observedGeneration" | "replicas" | "updatedReplicas" | "readyReplicas", number>
  >;
}

const checksumOf = ({ spec }: Server): string | undefined =>
  spec.template.metadata?.annotations?.["keyturn.dev/certificate"];

export async function readServers(
  { namespace, secret, clusterProvider }: Served & { namespace: string },
  systems: Systems,
): Promise<Server[]> {
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  const mounts = ({ spec }: Server): boolean =>
    (spec.template.spec.volumes ?? []).some((volume) => volume.secret?.secretName === secret);
  const all = [...(await systems.objects<Server>(clusterProvider, path)).values()];
  // One without the checksum is someone else's.
  return all.filter((server) => mounts(server) && checksumOf(server) !== undefined);
}

function findingOf(server: Server, pem: string, remedy: string): Finding[] {
  const { metadata, spec, status = {} } = server;
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, readyReplicas = 0 } = status;
  const where = `the Deployment ${metadata.namespace}/${metadata.name}`;
  const kubectl = (verb: string): string =>
    `kubectl -n ${metadata.namespace} rollout ${verb} deployment/${metadata.name}`;
  if (spec.replicas === 0) return [{ problem: `has no pods, as ${where} is scaled to 0`, remedy }];
  if (checksumOf(server) !== createHash("sha256").update(pem).digest("hex"))
    return [{ problem: `has pods in ${where} that were started for another certificate`, remedy }];

  const isRolling = observedGeneration < (metadata.generation ?? 0) || updatedReplicas < replicas;
  if (!isRolling && readyReplicas > 0) return [];
  const problem =
    readyReplicas === 0
      ? `has 0 of ${spec.replicas} pods ready in ${where}`
      : `has a roll-out of ${where} that has not finished, so old pods still serve`;
  if (isRolling && spec.paused) return [{ problem, remedy: `run ${kubectl("resume")}` }];
  const why = `kubectl -n ${metadata.namespace} get events`;
  // A deploy would change nothing: Kubernetes has been told all, and keeps trying.
  const wait = `wait with ${kubectl("status")}; if it is stuck, mend the cause that ${why} shows`;
  return [{ problem, remedy: wait, awaited: true }];
}

/** `wanted` is how many Deployments there should be, and `remedy` what writes them anew. */
export function serverFindings(
  { servers, pem = "" }: { servers: Server[]; pem?: string },
  wanted: number,
  remedy: string,
): Finding[] {
  if (servers.length >= wanted) return servers.flatMap((each) => findingOf(each, pem, remedy));
  const others = servers.map(({ metadata }) => metadata.name).join(", ");
  return [{ problem: `is missing a Deployment${others && ` beside ${others}`}`, remedy }];
}
