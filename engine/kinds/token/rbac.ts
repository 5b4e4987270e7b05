import type { Rules } from "../../../lib/access/token-reach";
import { subjectOf } from "../../../lib/kubernetes/token-claims";
import { fullName } from "../../clients/metadata";
import type { Listed, Metadata } from "../../clients/metadata";
import type { Systems } from "../../systems";

export const RBAC_API = "/apis/rbac.authorization.k8s.io/v1";

interface Subject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export type RoleObject = Listed & { rules?: Rules | null };
export type BindingObject = Listed & {
  roleRef: { kind: string; name: string };
  subjects?: Subject[];
};

export interface Binding {
  readonly metadata: Metadata;
  readonly role: string;
  /** Left out if the role does not exist. */
  readonly rules?: Rules;
  /** Users by their name, and groups as `group <name>`. */
  readonly subjects: string[];
}

function nameOf({ kind, name, namespace }: Subject, { metadata }: BindingObject): string {
  if (kind === "Group") return `group ${name}`;
  return kind === "User" ? name : subjectOf(namespace ?? metadata.namespace ?? "", name);
}

/** The groups that every account of a namespace is in, its own first. */
export function groupsOf(namespace: string): [string, ...string[]] {
  const all = "group system:serviceaccounts";
  return [`${all}:${namespace}`, all, "group system:authenticated"];
}

/** Who may do what in a cluster. */
export class Rbac {
  private readonly bySubject = new Map<string, Binding[]>();
  private readonly byNamespace = new Map<string, string[]>();
  private readonly roles: Map<string, Rules>;

  constructor(roles: RoleObject[], bindings: BindingObject[]) {
    this.roles = new Map(roles.map(({ metadata, rules }) => [fullName(metadata), rules ?? []]));
    for (const object of bindings) {
      const { metadata, roleRef, subjects = [] } = object;
      const namespace = roleRef.kind === "Role" ? metadata.namespace : undefined;
      const binding = {
        metadata,
        role: roleRef.name,
        rules: this.roles.get(fullName({ namespace, name: roleRef.name })),
        subjects: subjects.map((each) => nameOf(each, object)),
      };
      for (const subject of binding.subjects) {
        if (!this.bySubject.has(subject)) this.bySubject.set(subject, []);
        this.bySubject.get(subject)?.push(binding);
      }
    }
  }

  static read(systems: Systems, provider?: string): Promise<Rbac> {
    const bothScopes = async <T>(plural: string): Promise<T[]> => {
      const paths = [plural, `cluster${plural}`].map((each) => `${RBAC_API}/${each}`);
      return (await Promise.all(paths.map((path) => systems.list<T>(provider, path)))).flat();
    };
    return systems.share(`${provider} rbac`, async () => {
      const lists = [
        bothScopes<RoleObject>("roles"),
        bothScopes<BindingObject>("rolebindings"),
      ] as const;
      return new Rbac(...(await Promise.all(lists)));
    });
  }

  rulesOf(clusterRole: string): Rules | undefined {
    return this.roles.get(clusterRole);
  }

  bindingsOf(subjects: string[]): Binding[] {
    return [...new Set(subjects.flatMap((subject) => this.bySubject.get(subject) ?? []))];
  }

  /** The accounts of a namespace that a binding names. */
  accountsIn(namespace: string): string[] {
    const prefix = subjectOf(namespace, "");
    const accounts =
      this.byNamespace.get(namespace) ??
      [...this.bySubject.keys()].filter((each) => each.startsWith(prefix));
    this.byNamespace.set(namespace, accounts);
    return accounts;
  }
}
