import { fullName } from "../clients/metadata";
import type { Metadata } from "../clients/metadata";
import { RBAC_API } from "../kinds/token/rbac";
import type { Systems } from "../systems";
import { blocks, changedFields, computed, LIST, MAP, NOTED, result } from "./fields";
import { scalar, SET, TEXT, UNSET } from "./fields";
import type { Field, Fields } from "./fields";
import type { ResourceType } from "./resource-type";
import { Partly } from "./values";
import type { Attributes } from "./values";

type Texts = Record<string, string>;

/** The parts of the API's objects that the provider reads. */
export interface ApiObject extends Attributes {
  readonly metadata: Metadata & { generateName?: string };
  readonly data?: Texts;
  readonly secrets?: { name?: string }[];
  readonly roleRef?: Texts;
  readonly subjects?: Texts[];
  readonly rules?: Record<string, string[]>[] | null;
}

/** A namespace's objects of one kind, or the cluster's, by name. */
export function objectsIn(
  systems: Systems,
  plural: string,
  namespace?: string,
): Promise<Map<string, ApiObject>> {
  const within = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return systems.objects<ApiObject>(undefined, `/api/v1${within}/${plural}`);
}

/** Roles and bindings are in many namespaces, so one listing has them all, by the provider's ids. */
function rbacObjects(systems: Systems, plural: string): Promise<Map<string, ApiObject>> {
  return systems.share(`ids of ${plural}`, async () => {
    const all = await systems.list<ApiObject>(undefined, `${RBAC_API}/${plural}`);
    return new Map(all.map((each) => [fullName(each.metadata), each]));
  });
}

async function find(systems: Systems, plural: string, id: string): Promise<ApiObject | undefined> {
  if (plural.includes("role")) return (await rbacObjects(systems, plural)).get(id);
  const [name = "", namespace] = id.split("/").reverse();
  return (await objectsIn(systems, plural, namespace)).get(name);
}

/** The provider hides Kubernetes' own labels and annotations, unless the state has them. */
function shown(real?: Texts | null, recorded?: Texts | null): Texts {
  const isInternal = (key: string): boolean =>
    /^(?!(app|service\.beta)\.kubernetes\.io(\/|$))[^/]*kubernetes\.io(\/|$)/.test(key);
  return Object.fromEntries(
    Object.entries(real ?? {}).filter(([key]) => !isInternal(key) || key in (recorded ?? {})),
  );
}

const METADATA: Fields = {
  name: computed(TEXT),
  namespace: TEXT,
  generate_name: TEXT,
  labels: MAP,
  annotations: MAP,
  uid: result(TEXT),
  generation: NOTED,
  resource_version: NOTED,
};

const WORDS: Texts = { subject: "subjects", rule: "rules", role_ref: "role", secret: "secrets" };

function metadataOf(attributes: Attributes): Metadata & Attributes {
  return (attributes.metadata as [Metadata & Attributes])[0];
}

function describe(changed: string[], real: Attributes, recorded: Attributes): string {
  const inner = changedFields(METADATA, metadataOf(real), metadataOf(recorded), false);
  if (inner.includes("uid")) return "was deleted and made again";
  const names = changed.flatMap((name) => (name === "metadata" ? inner : name));
  return `was changed: ${names.map((name) => WORDS[name] ?? name.replaceAll("_", " ")).join(", ")}`;
}

function type(
  plural: string,
  fields: Fields,
  attributesOf: (object: ApiObject, recorded: Attributes) => Attributes,
): ResourceType {
  return {
    version: 0,
    fields: { id: NOTED, metadata: blocks(METADATA), ...fields },
    describe,
    async read(recorded, systems) {
      const object = await find(systems, plural, String(recorded.id));
      if (!object) return undefined;
      const { name, namespace, uid, generateName, labels, annotations } = object.metadata;
      const known = metadataOf(recorded);
      const metadata = {
        name,
        namespace,
        uid,
        generate_name: generateName,
        labels: shown(labels, known.labels),
        annotations: shown(annotations, known.annotations),
      };
      return { metadata: [metadata], ...attributesOf(object, recorded) };
    },
    expose(recorded) {
      const { name, uid } = metadataOf(recorded);
      return {
        metadata: [new Partly({ name, uid })],
        data: new Partly({ token: tokenIn(recorded.data) }),
      };
    },
  };
}

function tokenIn(data: unknown): string | undefined {
  return (data as Texts | null | undefined)?.token;
}

function role(plural: string, names: Field): ResourceType {
  const rule = { api_groups: names, resources: names, resource_names: names, verbs: names };
  const fields = { rule: blocks({ ...rule, non_resource_urls: UNSET }), aggregation_rule: UNSET };
  return type(plural, fields, ({ rules, aggregationRule }) => ({
    aggregation_rule: aggregationRule && [aggregationRule],
    rule: rules?.map(({ apiGroups, resources, resourceNames, verbs, nonResourceURLs }) => ({
      api_groups: apiGroups,
      resources,
      resource_names: resourceNames,
      verbs,
      non_resource_urls: nonResourceURLs,
    })),
  }));
}

function binding(plural: string): ResourceType {
  const named = { kind: TEXT, name: TEXT };
  const fields = {
    role_ref: blocks({ ...named, api_group: TEXT }),
    subject: blocks({ ...named, api_group: computed(TEXT), namespace: scalar("default") }),
  };
  const spelled = ({ apiGroup, kind, name, namespace = "" }: Texts = {}): Attributes => ({
    api_group: apiGroup,
    kind,
    name,
    namespace,
  });
  return type(plural, fields, ({ roleRef, subjects }) => ({
    role_ref: [spelled(roleRef)],
    subject: subjects?.map(spelled),
  }));
}

export const KUBERNETES_TYPES: Record<string, ResourceType> = {
  kubernetes_namespace_v1: type("namespaces", {}, () => ({})),
  kubernetes_service_account_v1: type(
    "serviceaccounts",
    {
      automount_service_account_token: scalar(true),
      image_pull_secret: UNSET,
      secret: UNSET,
      default_secret_name: NOTED,
    },
    ({ automountServiceAccountToken = false, imagePullSecrets, secrets }, recorded) => ({
      automount_service_account_token: automountServiceAccountToken,
      image_pull_secret: imagePullSecrets,
      secret: secrets?.filter(({ name = "" }) => name !== recorded.default_secret_name),
    }),
  ),
  kubernetes_secret_v1: type(
    "secrets",
    {
      type: scalar("Opaque"),
      immutable: scalar(false),
      wait_for_service_account_token: scalar(true),
      data: result({ same: (a, b) => tokenIn(a) === tokenIn(b) }),
    },
    ({ type, immutable, data: { token } = {} }) => ({
      type,
      immutable,
      data: { token: token && Buffer.from(token, "base64").toString() },
    }),
  ),
  kubernetes_config_map_v1: type(
    "configmaps",
    { data: MAP, binary_data: UNSET, immutable: scalar(false) },
    ({ data, binaryData, immutable }) => ({ data, binary_data: binaryData, immutable }),
  ),
  kubernetes_role_v1: role("roles", SET),
  kubernetes_cluster_role_v1: role("clusterroles", LIST),
  kubernetes_role_binding_v1: binding("rolebindings"),
  kubernetes_cluster_role_binding_v1: binding("clusterrolebindings"),
};
