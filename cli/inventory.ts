import { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { ADMIN, holdersOf, vaultFolder } from "../lib/access/layout";
import type { Holder } from "../lib/access/layout";
import { addressOf } from "../lib/core/expression";
import { AccessStack } from "../stacks/access-stack";
import type { ClusterStackRef, StackRef } from "../stacks/catalog";
import { vaultProviderOf } from "../stacks/config/cluster-schema";
import { CertificatesStack } from "../stacks/certificates-stack";
import type { Project } from "../stacks/config/project";
import type { KeyturnStack } from "../stacks/keyturn-stack";
import { LoadBalancerStack } from "../stacks/load-balancer-stack";
import { WebhooksStack } from "../stacks/webhooks-stack";

/** The name of the load balancer controller's one certificate. */
export const CONTROLLER = "controller";

/** Something in the file that has a version. */
export interface Item {
  readonly kind: "token" | "certificate" | "ca" | "acm";
  readonly name: string;
  /** Where the version is in the file. */
  readonly path: string[];
  readonly version: number;
  readonly holder?: Holder;
}

function certificateItems(
  name: string,
  path: string[],
  versions: { certificateVersion: number; caVersion: number },
): Item[] {
  return [
    {
      kind: "certificate",
      name,
      path: [...path, "certificateVersion"],
      version: versions.certificateVersion,
    },
    { kind: "ca", name, path: [...path, "caVersion"], version: versions.caVersion },
  ];
}

export function itemsOf({ settings }: Project, ref: StackRef): Item[] {
  if (ref.kind === "certificates") {
    return Object.entries(settings.certificates ?? {}).map(([name, { version }]) => ({
      ...{ kind: "acm", name, version },
      path: ["certificates", name, "version"],
    }));
  }
  const { access, loadBalancerController, webhooks = {} } = ref.cluster;
  const at = (...keys: string[]): string[] => ["clusters", ref.clusterName, ...keys];
  if (ref.kind === "access" && access) {
    return holdersOf(access).map((holder) => ({
      ...{ kind: "token", name: holder.key, version: holder.version, holder },
      path: at("access", ...(holder.key === ADMIN ? [] : ["users"]), holder.key, "version"),
    }));
  }
  if (ref.kind === "load-balancer" && loadBalancerController) {
    return certificateItems(CONTROLLER, at("loadBalancerController"), loadBalancerController);
  }
  if (ref.kind !== "webhooks") return [];
  return Object.entries(webhooks).flatMap(([name, entry]) =>
    certificateItems(name, at("webhooks", name), entry),
  );
}

export function addressesUnder(construct: Construct | undefined): string[] {
  const all = construct?.node.findAll() ?? [];
  return all.filter((each) => TerraformResource.isTerraformResource(each)).map(addressOf);
}

/** The addresses of the resources that make an item and deliver it. */
export function addressesOf(stack: KeyturnStack, { name }: Item): string[] {
  if (stack instanceof AccessStack) return addressesUnder(stack.access?.credentials.get(name));
  if (stack instanceof LoadBalancerStack) return addressesUnder(stack.controller);
  if (stack instanceof WebhooksStack) return addressesUnder(stack.webhooks.get(name));
  const certificate = stack instanceof CertificatesStack ? stack.certificates.get(name) : undefined;
  return [...addressesUnder(certificate), ...(certificate?.recordAddresses ?? [])];
}

export function vaultPathOf(
  { settings }: Project,
  { cluster }: ClusterStackRef,
  key: string,
): string {
  const { cloudAccount = "", requesterId = "" } = cluster.access ?? {};
  const folder = vaultFolder({ provider: vaultProviderOf(cluster), cloudAccount, requesterId });
  return `${settings.vault.mount}/${folder}/${key}`;
}
