import { unique } from "../../lib/core/names";
import { someOf } from "../clients/metadata";
import type { PlannedChange } from "../terraform/plan-text";
import type { Effect } from "./effect";

/** Words one change by itself, from its address. An address that is unknown here is still shown. */

const NOUNS: Record<string, string> = {
  aws_acm_certificate: "ACM certificate",
  aws_acm_certificate_validation: "validation",
  aws_eks_pod_identity_association: "Pod Identity association",
  aws_iam_openid_connect_provider: "OIDC provider",
  aws_iam_role: "IAM role",
  aws_iam_role_policy: "IAM role policy",
  helm_release: "Helm release",
  terraform_data: "record",
  tls_cert_request: "certificate request",
  tls_locally_signed_cert: "certificate",
  tls_private_key: "private key",
  tls_self_signed_cert: "CA certificate",
  vault_generic_endpoint: "claim in Vault",
  vault_generic_secret: "Vault entry",
  vault_kv_secret_v2: "Vault entry",
};

const PIN =
  /^terraform_data\.(?:keyturn_|access_)(cluster|endpoint|project|state|Name|Vault)(?:_[0-9A-F]{8})?$/;

/** What belongs to no user, webhook or certificate, by its address without the hash. */
const LABELS: [RegExp, string][] = [
  [/^output\.(.+)$/, "the output $1"],
  [/^kubernetes_namespace_v1\.access_Namespace$/, "the access namespace"],
  [/^kubernetes_namespace_v1\.webhook_namespace_(.+)$/, "the namespace $1"],
  [/^helm_release\.access_Namespaces_(.+)_Release$/, "the Helm release of the namespace $1"],
  [/^kubernetes_config_map_v1\.access_Ledger_Versions$/, "the ledger of versions"],
  [/^terraform_data\.access_Claims_Folder$/, "the record of the Vault folder"],
  [PIN, "the $1 pin"],
  [/^terraform_data\.cluster_Protected$/, "the guard against destroying"],
  [/^ovh_cloud_project_kube\.cluster_Cluster$/, "the OVH cluster"],
  [/^ovh_cloud_project_kube_nodepool\.cluster_pool-(.+)$/, "the node pool $1"],
];

const VERBS: Record<string, string> = {
  create: "is created",
  update: "is updated",
  replace: "is destroyed and made anew",
  delete: "is destroyed",
  import: "is imported",
  move: "moves to another address in the state",
  forget: "is dropped from the state, and left as it is",
};

/** What goes with a resource that is destroyed or replaced. */
const HARMS: Record<string, string> = {
  ovh_cloud_project_kube: ", with all that runs on it",
  ovh_cloud_project_kube_nodepool: ", with all its nodes",
  kubernetes_namespace_v1: ", with all that is in it",
  aws_acm_certificate: ", and its ARN stops working",
  helm_release: ", with whatever it installed and does not keep",
};

/** The types that give rights, in Kubernetes or AWS. A mutating hook can rewrite what it is called for. */
export const GRANTING =
  /^(kubernetes_((cluster_)?role|mutating)|aws_iam_role|aws_eks_pod_identity)/;
const SCOPE =
  /^(?:access_user-([^_]+)|webhook-([^_]+)|certificate-(.+?)(?=_[A-Z])|(controller))(?=_)/;
/** Parts of an address that tell a reader nothing. */
const FILLER = /^([AB]|Everywhere|Expiring|Server|Registration|Rights|Budget|Issued)?$/;

const idOf = (resource: string): string => resource.slice(resource.indexOf(".") + 1);

/** The user, webhook or certificate that an address is under. It lacks the dots of their name. */
export function scopeOf(resource: string): string | undefined {
  return SCOPE.exec(idOf(resource))?.slice(1).find(Boolean);
}

export function isDoomed({ action }: PlannedChange): boolean {
  return action === "delete" || action === "replace";
}

function nounOf(type: string): string {
  const kind = /^kubernetes_(.+?)(?:_v\d+)?$/.exec(type)?.[1];
  const named = kind?.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
  return NOUNS[type] ?? named ?? type;
}

function labelOf({ address, resource, type }: PlannedChange, name?: string): string {
  const bare = resource.replace(/_[0-9A-F]{8}$/, "");
  const key = address.slice(resource.length).replace(/[["\]]/g, "");
  const withDetail = (label: string, parts: string[]): string =>
    parts.some(Boolean) ? `${label} (${parts.filter(Boolean).join(" ")})` : label;
  const known = LABELS.find(([pattern]) => pattern.test(bare));
  if (known) return withDetail(bare.replace(...known), [key]);
  const domain = /^aws_route53_record\.dns_validation_(.+)$/.exec(resource)?.[1];
  if (domain) return withDetail(`the validation record of ${domain.replaceAll("_", ".")}`, [key]);
  const noun = nounOf(type);
  if (!name) return withDetail(`the ${noun} ${idOf(bare)}`, [key]);
  const parts = idOf(bare)
    .replace(SCOPE, "")
    .split("_")
    .map((part) => part.replace(/^(Certificate|Issued)-/, "").replace(/^in-/, "in "))
    .filter((part) => !FILLER.test(part) && !noun.toLowerCase().includes(part.toLowerCase()));
  return withDetail(`${name}'s ${noun}`, [...parts, key]);
}

function actionOf({ action, type, paths = [] }: PlannedChange): string {
  if (type === "output") return action === "delete" ? "is dropped" : "changes";
  const keys = unique(paths.map((path) => path.replace(/\.\d+(?=\.|$)/g, "")));
  const verb = VERBS[action] ?? (action.includes(" ") ? action : `is to ${action}`);
  return keys.length > 0 ? `${verb} at ${someOf(keys)}` : verb;
}

/** `restores` is the rights that the deploy gives back. */
export function driftEffect(change: PlannedChange, name?: string, restores: string[] = []): Effect {
  const harm = (isDoomed(change) && HARMS[change.type]) || "";
  // One that was changed may give more now than it will after the deploy.
  const rights =
    change.action === "create"
      ? `restores +${restores.join(", +")}`
      : `resets it to ${restores.join(", ")}`;
  const outcome = actionOf(change) + harm + (restores.length > 0 ? `, which ${rights}` : "");
  return {
    type: "drift",
    name,
    text: `drift: ${labelOf(change, name)} ${change.drift}, and ${outcome}`,
  };
}

export function plainEffect(change: PlannedChange, name?: string): Effect {
  const { address, type, action } = change;
  // What keyturn deletes itself has a kind and a name, and no address.
  if (address.startsWith(`${type} `)) {
    const harm = /^(serviceaccount|secret)$/.test(type) ? ", and its token dies" : "";
    return { type: "remove", text: `the stray ${address} is deleted${harm}` };
  }
  if (action === "create" && PIN.test(address))
    return { type: "add", text: "the pins that guard the stack are recorded" };
  const text = `${labelOf(change, name)} ${actionOf(change)}`;
  if (GRANTING.test(type) && action !== "delete")
    return { type: "gain", name, text: `${text}, which may give rights` };
  if (isDoomed(change) && !["output", "terraform_data"].includes(type))
    return { type: "remove", name, text: text + (HARMS[type] ?? "") };
  return { type: action === "create" && type !== "output" ? "add" : "change", name, text };
}
