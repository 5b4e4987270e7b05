import { dirname, join } from "node:path";
import type { TokenHolder } from "../../engine/clients/cluster";

const STORE = "peprstores.pepr.dev";

/** The arguments with which Node runs a module's bundle on `HOST` and `PORT`. */
export function peprArguments(bundlePath: string): string[] {
  const bin = join(dirname(require.resolve("keyturn/package.json")), "bin");
  return ["--require", join(bin, "pepr-listen.js"), bundlePath];
}

/** In a pod, Pepr's controller does this before it starts the module. */
export async function createStoreCrd(client: TokenHolder): Promise<void> {
  const data = { type: "object", additionalProperties: { type: "string" } };
  const schema = { openAPIV3Schema: { type: "object", properties: { data } } };
  const { status } = await client.request(
    "POST",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    {
      metadata: { name: STORE },
      spec: {
        group: "pepr.dev",
        scope: "Namespaced",
        names: { kind: "PeprStore", plural: "peprstores", singular: "peprstore" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    },
  );
  if (status !== 201 && status !== 409) throw new Error(`creating the CRD ${STORE} gave ${status}`);
}
