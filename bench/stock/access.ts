import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { RoleBindingV1 } from "@cdktf/provider-kubernetes/lib/role-binding-v1";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { ServiceAccountV1 } from "@cdktf/provider-kubernetes/lib/service-account-v1";
import { GenericSecret } from "@cdktf/provider-vault/lib/generic-secret";
import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { DataResource, dependable, Fn, TerraformStack } from "cdktf";
import type { App } from "cdktf";

export function addAccess(app: App, cluster: string, users: number): void {
  const stack = new TerraformStack(app, `${cluster}-access`);
  new KubernetesProvider(stack, "kubernetes");
  new VaultProvider(stack, "vault");
  const namespace = new NamespaceV1(stack, "home", { metadata: { name: "acme-access" } }).metadata
    .name;

  for (let index = 0; index < users; index++) {
    const name = `u${index}`;
    const anchor = new DataResource(stack, `${name}-anchor`, { triggersReplace: { version: 1 } });
    const lifecycle = { replaceTriggeredBy: [dependable(anchor)] };
    const account = new ServiceAccountV1(stack, `${name}-account`, {
      metadata: { name, namespace },
      lifecycle,
    });
    const annotations = { "kubernetes.io/service-account.name": account.metadata.name };
    const secret = new SecretV1(stack, `${name}-secret`, {
      metadata: { name, namespace, annotations },
      type: "kubernetes.io/service-account-token",
      lifecycle,
    });
    new RoleBindingV1(stack, `${name}-binding`, {
      metadata: { name, namespace: "default" },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "edit" },
      subject: [{ kind: "ServiceAccount", name, namespace }],
    });
    const token = Fn.lookup(secret.data, "token", "") as string;
    const kubeconfig = Fn.yamlencode({ users: [{ name, user: { token } }] });
    const dataJson = Fn.jsonencode({ kubeconfig, token });
    new GenericSecret(stack, `${name}-entry`, { path: `secret/${cluster}/${name}`, dataJson });
  }
}
