import { isDeepStrictEqual } from "node:util";
import { gunzipSync } from "node:zlib";
import type { Systems } from "../systems";
import { blocks, equal, LIST, NOTED, result, scalar, TEXT } from "./fields";
import type { Field } from "./fields";
import { KUBERNETES_TYPES, objectsIn } from "./kubernetes";
import type { ApiObject } from "./kubernetes";
import type { ResourceType } from "./resource-type";
import { UNKNOWN } from "./values";
import type { Attributes } from "./values";

const ANY: Field = { same: (a, b) => equal(a ?? null, b) };

/**
 * A value that the state keeps with its type. Expressions here make only tuples and objects, and
 * Terraform takes a list or a map with the same elements for another value.
 */
export function untyped(stored: unknown): unknown {
  const { value = null, type = "" } = (stored ?? {}) as Attributes;
  return typeof type !== "string" && /\["(list|map|set)",/.test(JSON.stringify(type))
    ? UNKNOWN
    : value;
}

interface Release {
  readonly info?: { status?: string };
  readonly chart?: { metadata?: { version?: string } };
}

/** Helm keeps each revision in a Secret. The provider looks at the last, and never at its objects. */
async function readRelease(
  { name, namespace }: Attributes,
  systems: Systems,
): Promise<Attributes | undefined> {
  const revisions = await systems.share(`releases in ${namespace}`, async () => {
    const secrets = [...(await objectsIn(systems, "secrets", String(namespace))).values()];
    const number = ({ metadata }: ApiObject): number => Number(metadata.labels?.version);
    return secrets
      .filter(({ metadata }) => metadata.labels?.owner === "helm")
      .sort((a, b) => number(b) - number(a));
  });
  const last = revisions.find(({ metadata }) => metadata.labels?.name === name);
  if (!last) return undefined;
  try {
    const packed = Buffer.from(atob(last.data?.release ?? ""), "base64");
    const { info, chart } = JSON.parse(gunzipSync(packed).toString()) as Release;
    return { status: info?.status, version: chart?.metadata?.version };
  } catch {
    return { status: "unreadable" };
  }
}

/** The major versions whose behaviour the tables describe. */
export const PROVIDER_MAJORS: Record<string, number> = { kubernetes: 2, helm: 3, vault: 5 };

export const RESOURCE_TYPES: Record<string, ResourceType> = {
  ...KUBERNETES_TYPES,
  terraform_data: {
    version: 0,
    fields: { id: NOTED, input: ANY, triggers_replace: ANY, output: NOTED },
    decode: (stored) => ({
      ...stored,
      input: untyped(stored.input),
      triggers_replace: untyped(stored.triggers_replace),
    }),
    expose: ({ input, triggers_replace }) => ({ input, triggers_replace }),
  },
  vault_generic_secret: {
    version: 1,
    fields: {
      id: NOTED,
      path: TEXT,
      data_json: TEXT,
      data: NOTED,
      delete_all_versions: scalar(false),
    },
    async read({ id, data_json }, systems) {
      const entry = await systems.vault().read(String(id));
      if (!entry) return undefined;
      const text = JSON.stringify(entry);
      const isSame =
        text === data_json || isDeepStrictEqual(JSON.parse(text), JSON.parse(String(data_json)));
      return isSame ? {} : { data_json: text };
    },
    describe: () => "was edited in Vault",
  },
  vault_kv_secret_v2: {
    version: 0,
    fields: {
      ...{ id: NOTED, path: NOTED, data: NOTED, metadata: NOTED, custom_metadata: NOTED },
      mount: TEXT,
      name: TEXT,
      data_json_wo_version: scalar(0),
      delete_all_versions: scalar(false),
    },
    writeOnly: ["data_json_wo"],
    // The provider never compares what the entry holds.
    read: async ({ mount, name }, systems) =>
      (await systems.vault().read(`${mount}/${name}`)) && {},
  },
  vault_generic_endpoint: {
    version: 1,
    fields: {
      ...{ id: NOTED, write_data: NOTED, write_data_json: NOTED },
      path: TEXT,
      data_json: TEXT,
      disable_delete: scalar(false),
      // Only then does the provider read nothing.
      disable_read: { same: (a, b) => a === true && b === true },
    },
  },
  helm_release: {
    version: 2,
    fields: {
      ...{ id: NOTED, metadata: NOTED },
      ...{ name: TEXT, namespace: TEXT, version: TEXT, description: TEXT, values: LIST },
      // A plan fetches any other chart, and may find it changed.
      chart: { same: (a, b) => a === "./kept-objects" && a === b },
      set_sensitive: blocks({ name: TEXT, type: TEXT, value: TEXT }),
      status: result(TEXT),
      max_history: scalar(0),
      timeout: scalar(300),
      take_ownership: scalar(false),
      upgrade_install: scalar(false),
      render_subchart_notes: scalar(true),
      wait: scalar(true),
    },
    // Every plan wants it deployed, even if the state already knows that it is not.
    decode: (stored) => ({ ...stored, status: "deployed" }),
    read: readRelease,
  },
};
