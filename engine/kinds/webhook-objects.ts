import type { Systems } from "../systems";

/** The objects of a webhook that more than one kind looks at. */

interface ClientConfig {
  readonly caBundle?: string | null;
  readonly service?: { readonly name: string; readonly namespace: string; readonly path?: string };
}

type Configuration = { metadata: { name: string }; webhooks?: { clientConfig: ClientConfig }[] };

/** A Secret's data as text. A missing one has none. */
export async function readSecret(
  {
    namespace,
    secret,
    clusterProvider,
  }: { namespace: string; secret: string; clusterProvider?: string },
  systems: Systems,
): Promise<Partial<Record<string, string>>> {
  const path = `/api/v1/namespaces/${namespace}/secrets/${secret}`;
  const found = await systems.object<{ data?: Record<string, string | null> }>(
    clusterProvider,
    path,
  );
  return Object.fromEntries(
    Object.entries(found?.data ?? {}).map(([key, value]) => [
      key,
      Buffer.from(value ?? "", "base64").toString(),
    ]),
  );
}

/** How the API server calls each hook of the configurations of that name. */
export async function readHooks(
  { configuration, clusterProvider }: { configuration: string; clusterProvider?: string },
  systems: Systems,
): Promise<(ClientConfig & { kind: string })[]> {
  const kinds = ["Mutating", "Validating"].map(async (kind) => {
    const path = `/apis/admissionregistration.k8s.io/v1/${kind.toLowerCase()}webhookconfigurations`;
    const found = (await systems.objects<Configuration>(clusterProvider, path)).get(configuration);
    return (found?.webhooks ?? []).map(({ clientConfig }) => ({ ...clientConfig, kind }));
  });
  return (await Promise.all(kinds)).flat();
}
