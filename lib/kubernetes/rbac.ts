import { ClusterRoleBindingV1 } from "@cdktf/provider-kubernetes/lib/cluster-role-binding-v1";
import { ClusterRoleV1 } from "@cdktf/provider-kubernetes/lib/cluster-role-v1";
import { RoleBindingV1 } from "@cdktf/provider-kubernetes/lib/role-binding-v1";
import { RoleV1 } from "@cdktf/provider-kubernetes/lib/role-v1";
import type { TerraformMetaArguments, TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { z } from "zod";
import { literal, literals } from "../core/expression";
import { anyText, listOf, matching, text } from "../core/rules";
import { MANAGED_BY } from "./names";

/** A Kubernetes RBAC rule. */
export interface PolicyRule {
  /** API groups; `""` is the core group. */
  readonly apiGroups: string[];
  /** Resources and subresources, such as `pods` and `pods/log`. */
  readonly resources: string[];
  /** Verbs, such as `get` and `list`. */
  readonly verbs: string[];
  /**
   * Narrows the rule to objects with these names.
   * @default - every object
   */
  readonly resourceNames?: string[];
}

const oneWord = text(matching(/^[^\s,]+$/, "is not one name; write a list like [get, list]"));

export const policyRule = z.strictObject({
  apiGroups: listOf(anyText).describe('API groups; "" is the core group'),
  resources: listOf(oneWord).describe("Resources and subresources, such as pods/log"),
  verbs: listOf(oneWord).describe("Verbs, such as get and list"),
  resourceNames: listOf(text()).optional().describe("Narrows the rule to objects with these names"),
});

export interface GrantProps extends Pick<TerraformMetaArguments, "provider" | "dependsOn"> {
  /** The name of the binding, and of the role made for inline rules. */
  readonly name: string;
  /** A ClusterRole's name, or inline rules. */
  readonly role: string | PolicyRule[];
  /** Where the grant holds; the whole cluster when left out. */
  readonly namespace?: string;
  readonly accounts: { name: string; namespace: string }[];
}

/** Gives ServiceAccounts a role, in one namespace or in all. */
export class Grant extends Construct {
  /** Only for inline rules. */
  readonly role?: TerraformResource;
  readonly binding: TerraformResource;

  constructor(scope: Construct, id: string, props: GrantProps) {
    super(scope, id);
    const { name, role, namespace, provider } = props;
    const metadata = { name, namespace, labels: MANAGED_BY };
    const [Role, Binding] = namespace
      ? [RoleV1, RoleBindingV1]
      : [ClusterRoleV1, ClusterRoleBindingV1];
    const common = { provider, metadata, dependsOn: props.dependsOn };
    const inline = typeof role !== "string";
    this.role = inline ? new Role(this, "Role", { ...common, rule: literals(role) }) : undefined;

    this.binding = new Binding(this, "Binding", {
      ...common,
      ...(this.role && { dependsOn: [this.role] }),
      roleRef: {
        apiGroup: "rbac.authorization.k8s.io",
        kind: inline && namespace ? "Role" : "ClusterRole",
        name: inline ? name : literal(role),
      },
      subject: props.accounts.map((account) => ({ kind: "ServiceAccount", ...account })),
    });
  }
}
