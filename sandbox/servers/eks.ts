import type { Sandbox } from "../sandbox";
import { serve } from "./http";
import type { Kubernetes } from "./kubernetes";
import { MOTO_ACCOUNT } from "./moto";

export const EKS_VPC = "vpc-0123abcd";

export function issuerOf(clusterName: string): string {
  return `oidc.eks.example.com/id/${clusterName}`;
}

/**
 * Stands in for the EKS API, as moto's clusters have made-up endpoints and no Pod Identity. Every
 * cluster is the sandbox's own. Returns the associations that exist, by id.
 */
export async function startEks(
  sandbox: Sandbox,
  cluster: Kubernetes,
): Promise<Map<string, object>> {
  const associations = new Map<string, object>();
  sandbox.env.AWS_ENDPOINT_URL_EKS = await serve(sandbox, ({ method, url = "", headers }, body) => {
    const [, , name = "", collection, id = `a-${associations.size}`] = url.split("/");
    const region = headers.authorization?.split("/")[2];
    const arn = `arn:aws:eks:${region}:${MOTO_ACCOUNT}:cluster/${name}`;
    if (!collection) {
      const described = {
        ...{ name, arn, status: "ACTIVE", createdAt: 1, endpoint: cluster.server },
        certificateAuthority: { data: cluster.caData },
        identity: { oidc: { issuer: `https://${issuerOf(name)}` } },
        resourcesVpcConfig: { vpcId: EKS_VPC },
      };
      return { body: { cluster: described } };
    }
    if (method === "POST") {
      const own = { associationId: id, associationArn: `${arn}/${id}`, clusterName: name };
      associations.set(id, { disableSessionTags: false, ...(JSON.parse(body) as object), ...own });
    }
    const association = associations.get(id);
    if (method === "DELETE") associations.delete(id);
    const missing = { status: 404, headers: { "x-amzn-errortype": "ResourceNotFoundException" } };
    return association ? { body: { association } } : { ...missing, body: {} };
  });
  return associations;
}
