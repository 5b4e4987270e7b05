import type { Construct } from "constructs";
import { ScopedAccess } from "../lib/access/scoped-access";
import { placeInFile } from "../lib/guards/keys";
import { sectionOf } from "./catalog";
import type { ClusterStackRef } from "./catalog";
import { vaultProviderOf } from "./config/cluster-schema";
import type { Project } from "./config/project";
import { Connection } from "./connection";
import { KeyturnStack } from "./keyturn-stack";
import { guardOwnAccount } from "./own-account";
import { addVaultProvider } from "./providers";

/** `<cluster>-access`: scoped accounts, delivered to Vault. */
export class AccessStack extends KeyturnStack {
  readonly access?: ScopedAccess;

  constructor(scope: Construct, project: Project, ref: ClusterStackRef) {
    super(scope, ref.name, project);
    const connection = new Connection(this, ref);
    connection.addKubernetesProvider();
    addVaultProvider(this);

    if (!ref.cluster.access) return;
    // The loader has added the rotations to the versions.
    const { rotations, ...settings } = ref.cluster.access;
    if (settings.createNamespaces.length > 0 || settings.deleteNamespaces) {
      connection.addHelmProvider();
    }
    this.access = new ScopedAccess(this, "access", {
      ...settings,
      name: project.settings.name,
      mount: project.settings.vault.mount,
      provider: vaultProviderOf(ref.cluster),
      server: settings.server ?? connection.endpoint.server,
      caData: settings.caData ?? connection.endpoint.caData,
    });
    const { kubeconfig } = ref.cluster;
    if (kubeconfig) guardOwnAccount(this, this.access.namespace, settings, kubeconfig);
    placeInFile(this.access, sectionOf(ref));
    this.output("vault_paths", this.access.vaultPaths);
  }
}
