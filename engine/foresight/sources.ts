import { mountInfoPath } from "../../lib/access/layout";
import type { Listed } from "../clients/metadata";
import type { Systems } from "../systems";
import { objectsIn } from "./kubernetes";
import type { ApiObject } from "./kubernetes";
import { asObject, asText, doubt, Partly } from "./values";
import type { Attributes } from "./values";

/** How to read one type of data source. */
export interface SourceType {
  readonly arguments: string[];
  /** Gives the attributes that it is sure of. An argument is evaluated when it is asked for. */
  read(argument: (name: string) => unknown, systems: Systems): Promise<Attributes>;
}

async function named(
  plural: string,
  metadata: unknown,
  systems: Systems,
): Promise<ApiObject | undefined> {
  const { name, namespace, ...more } = asObject(metadata);
  if (Object.keys(more).length > 0) doubt();
  return (await objectsIn(systems, plural, asText(namespace))).get(asText(name));
}

function annotated(object?: ApiObject): Partly {
  return new Partly({ annotations: object?.metadata.annotations ?? {} });
}

export const SOURCE_TYPES: Record<string, SourceType> = {
  kubernetes_all_namespaces: {
    arguments: [],
    read: async (_, systems) => ({
      namespaces: [...(await objectsIn(systems, "namespaces")).keys()],
    }),
  },
  kubernetes_namespace_v1: {
    arguments: ["metadata"],
    async read(argument, systems) {
      const name = encodeURIComponent(asText(asObject(argument("metadata")).name));
      const found = await systems.object<Listed>(undefined, `/api/v1/namespaces/${name}`);
      return { metadata: [new Partly({ uid: found?.metadata.uid })] };
    },
  },
  kubernetes_config_map_v1: {
    arguments: ["metadata"],
    read: async (argument, systems) => ({
      data: (await named("configmaps", argument("metadata"), systems))?.data ?? null,
    }),
  },
  kubernetes_secret_v1: {
    arguments: ["metadata"],
    read: async (argument, systems) => ({
      metadata: [annotated(await named("secrets", argument("metadata"), systems))],
    }),
  },
  kubernetes_resource: {
    arguments: ["api_version", "kind", "metadata"],
    async read(argument, systems) {
      if (argument("api_version") !== "v1" || argument("kind") !== "ServiceAccount") doubt();
      const account = (await named("serviceaccounts", argument("metadata"), systems)) ?? doubt();
      return { object: new Partly({ metadata: annotated(account) }) };
    },
  },
  vault_generic_secret: {
    arguments: ["path", "with_lease_start_time"],
    async read(argument, systems) {
      const [path, prefix] = [asText(argument("path")), mountInfoPath("")];
      if (!path.startsWith(prefix)) doubt();
      const uuid = await systems.vault().mountId(path.slice(prefix.length));
      return uuid === "none" ? doubt() : { data: new Partly({ uuid }) };
    },
  },

  // A stack has these three only to find its own cluster, which the client has to do as well.
  aws_eks_cluster: {
    arguments: ["name"],
    async read(_, systems) {
      const { server, caData } = (await systems.cluster().foundAt("eks")) ?? doubt();
      return { endpoint: server, certificate_authority: [new Partly({ data: caData })] };
    },
  },
  ovh_cloud_project_kube: {
    arguments: ["service_name", "kube_id"],
    async read(_, systems) {
      const { server, caData } = (await systems.cluster().foundAt("ovh")) ?? doubt();
      return {
        kubeconfig_attributes: [new Partly({ host: server, cluster_ca_certificate: caData })],
      };
    },
  },
  terraform_remote_state: {
    arguments: ["backend", "config"],
    read: async (_, systems) => ((await systems.cluster().foundAt("ovh")) ? {} : doubt()),
  },
};
