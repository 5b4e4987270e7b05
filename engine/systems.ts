import type { AwsIdentity } from "../stacks/config/aws-identity";
import { Aws } from "./clients/aws";
import type { ClusterAccess } from "./clients/cluster-access";
import { Kubernetes } from "./clients/kubernetes";
import type { ListOptions } from "./clients/kubernetes";
import type { Shared } from "./clients/kubernetes/locate";
import { VaultClient } from "./clients/vault";
import type { VaultSettings } from "./clients/vault";

/** How a stack's providers are set up, each by its type or by `<type>.<alias>`. */
export interface Providers {
  cluster(reference: string): ClusterAccess;
  vault(reference: string): VaultSettings;
  aws(reference: string): AwsIdentity;
}

function listingKey(cluster: string | undefined, path: string, options: ListOptions): string {
  const { metadataOnly = false, labelSelector = "", fieldSelector = "" } = options;
  return `${cluster} list ${path} ${metadataOnly} ${labelSelector}\n${fieldSelector}`;
}

/** One look at the real systems behind a stack. Its things share each client, listing and object. */
export class Systems {
  private readonly made = new Map<string, unknown>();

  constructor(
    private readonly providers: Providers,
    private readonly env: NodeJS.ProcessEnv,
    private readonly shared: Shared = {},
  ) {}

  cluster(reference = "kubernetes"): Kubernetes {
    return this.share(
      reference,
      () => new Kubernetes(this.providers.cluster(reference), this.env, this.shared),
    );
  }

  vault(reference = "vault"): VaultClient {
    return this.share(
      reference,
      () => new VaultClient(this.providers.vault(reference), this.env, this.shared.vaults),
    );
  }

  aws(reference = "aws"): [Aws, AwsIdentity] {
    return [
      this.share("aws", () => this.shared.aws ?? new Aws(this.env)),
      this.providers.aws(reference),
    ];
  }

  object<T>(cluster: string | undefined, path: string): Promise<T | undefined> {
    return this.share(`${cluster} ${path}`, () => this.cluster(cluster).get<T>(path));
  }

  /** A whole collection, in one listing. A full one that was asked for before serves `metadataOnly` too. */
  list<T>(cluster: string | undefined, path: string, options: ListOptions = {}): Promise<T[]> {
    const full = listingKey(cluster, path, { ...options, metadataOnly: false });
    return this.share(this.made.has(full) ? full : listingKey(cluster, path, options), () =>
      this.cluster(cluster).list<T>(path, options),
    );
  }

  /** The same by name, for a collection in which no two have the same. */
  objects<T extends { metadata: { name: string } }>(
    cluster: string | undefined,
    path: string,
    options: ListOptions = {},
  ): Promise<Map<string, T>> {
    return this.share(`named ${listingKey(cluster, path, options)}`, async () => {
      const items = await this.list<T>(cluster, path, options);
      return new Map(items.map((item) => [item.metadata.name, item]));
    });
  }

  /** Makes a thing once for this look. */
  share<T>(key: string, make: () => T): T {
    if (!this.made.has(key)) this.made.set(key, make());
    return this.made.get(key) as T;
  }
}
