import { DataKubernetesAllNamespaces } from "@cdktf/provider-kubernetes/lib/data-kubernetes-all-namespaces";
import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { addressOf, expr, isToken, toJson } from "../core/expression";
import { shortHash, unique } from "../core/names";
import { KeptObjects } from "../kubernetes/kept-objects";
import type { ScopedAccessProps } from "./props";

export interface UserNamespacesProps extends Pick<ScopedAccessProps, "providers" | "dependsOn"> {
  /** Every namespace that a user is given. */
  readonly used: string[];
  readonly create: string[];
  readonly deleteCreated: boolean;
  readonly accessNamespace: string;
}

/** Creates the namespaces that were asked for, and stops the plan when another is missing. */
export class UserNamespaces extends Construct {
  private readonly existing: DataKubernetesAllNamespaces;
  private readonly created = new Map<string, TerraformResource>();

  constructor(scope: Construct, id: string, props: UserNamespacesProps) {
    super(scope, id);
    const expected = unique(props.used)
      .filter((namespace) => !isToken(namespace) && !props.create.includes(namespace))
      .sort();
    const missing = expr`setsubtract(${expected}, self.namespaces)`;
    const postcondition = {
      condition: expr`length(${missing}) == 0`.toString(),
      errorMessage: `Missing namespaces: ${expr`join(", ", ${missing})`}. Create them, or list them in createNamespaces.`,
    };
    this.existing = new DataKubernetesAllNamespaces(this, "Existing", {
      provider: props.providers?.kubernetes,
      dependsOn: props.dependsOn,
      lifecycle: expected.length > 0 ? { postcondition: [postcondition] } : undefined,
    });

    for (const name of unique(props.create)) {
      // Helm does not notice a deleted namespace. A name unknown at plan time makes it reinstall.
      const unknownIfMissing = expr`contains(${this.existing}.namespaces, ${name}) ? "" : substr(uuid(), 0, 0)`;
      const { release } = new KeptObjects(this, name, {
        provider: props.providers?.helm,
        releaseName: `namespace-${shortHash(name)}${unknownIfMissing}`,
        releaseNamespace: props.accessNamespace,
        description: `The namespace ${name}`,
        manifests: toJson({ apiVersion: "v1", kind: "Namespace", metadata: { name } }),
        adopt: false,
        keep: !props.deleteCreated,
      });
      this.created.set(name, release);
    }
  }

  /** The address that a resource in the namespace must wait for. */
  gate(namespace: string): string {
    return addressOf(this.created.get(namespace) ?? this.existing);
  }
}
