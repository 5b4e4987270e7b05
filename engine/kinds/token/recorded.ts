import { ISSUED_ANNOTATION, VERSION_ANNOTATION } from "../../../lib/access/account";
import type { Rights } from "../../../lib/access/facts";
import { MANAGED_BY } from "../../../lib/kubernetes/names";
import { subjectOf } from "../../../lib/kubernetes/token-claims";
import type { VaultEntry } from "../../clients/vault";
import { isOfType } from "../../terraform/state";
import type { Instance, State } from "../../terraform/state";
import type { Recorded } from "../kind";

const MANAGER = "app.kubernetes.io/managed-by";
const ACCOUNT = "kubernetes_service_account_v1";

export interface Account {
  readonly address: string;
  readonly namespace: string;
  readonly name: string;
  readonly version: number;
  readonly issuedAt?: string;
}

export interface Held {
  /** The newest first. */
  readonly accounts: Account[];
  readonly tokens: string[];
  /** As Terraform last tried to write it. That of an expiring token is in no state. */
  readonly entry?: string;
}

type Labels = Record<string, string>;
type Metadata = {
  metadata: [{ name: string; namespace?: string; annotations?: Labels; labels?: Labels }];
};
type Binding = Metadata & {
  role_ref: [{ kind: string; name: string }];
  subject: { name: string; namespace: string }[];
};
type Role = Metadata & {
  rule: {
    api_groups: string[];
    resources: string[];
    verbs: string[];
    resource_names: string[] | null;
  }[];
};
type Entry = { path: string; data_json?: string; mount?: string; name?: string };

export function entryOf({ entry }: Held): VaultEntry | undefined {
  return entry ? (JSON.parse(entry) as VaultEntry) : undefined;
}

/** The rights that the state's bindings give, by their subjects. */
function rightsBySubject(state: State): Map<string, Rights[]> {
  const bothScopes = <A extends Metadata>(kind: string): A[] =>
    [`kubernetes_${kind}_v1`, `kubernetes_cluster_${kind}_v1`]
      .flatMap((type) => state.instances<A>(type))
      .map(({ attributes }) => attributes)
      // An app may bind a holder to further roles itself.
      .filter(({ metadata }) => metadata[0].labels?.[MANAGER] === MANAGED_BY[MANAGER]);
  const roles = new Map(
    bothScopes<Role>("role").map(({ metadata: [{ namespace = "", name }], rule }) => [
      `${namespace}/${name}`,
      rule.map(({ api_groups: apiGroups, resource_names: names, resources, verbs }) => ({
        ...{ apiGroups, resources, verbs },
        resourceNames: names?.length ? names : undefined,
      })),
    ]),
  );
  const rights = new Map<string, Rights[]>();
  for (const {
    metadata: [{ namespace }],
    role_ref: [role],
    subject,
  } of bothScopes<Binding>("role_binding")) {
    const rules = roles.get(`${role.kind === "Role" ? namespace : ""}/${role.name}`);
    const where = namespace ? { namespaces: [namespace] } : { clusterWide: true };
    for (const key of subject.map((each) => subjectOf(each.namespace, each.name))) {
      rights.set(key, [
        ...(rights.get(key) ?? []),
        { ...where, ...(rules ? { rules } : { clusterRole: role.name }) },
      ]);
    }
  }
  return rights;
}

/** The resources of each holder. An entry ties together the accounts that it was written after. */
function groupsIn(state: State): string[][] {
  const byAccount = new Map<string, string[]>();
  const accountsOf = ({ address, dependencies }: Instance): string[] =>
    [address, ...dependencies].filter((each) => isOfType(each, ACCOUNT));
  const types = [
    "vault_generic_secret",
    "vault_kv_secret_v2",
    ACCOUNT,
    "kubernetes_secret_v1",
    "kubernetes_config_map_v1",
  ];
  for (const instance of types.flatMap((type) => state.instances(type))) {
    const accounts = accountsOf(instance);
    const group = byAccount.get(accounts[0] ?? "") ?? [];
    const anchors = instance.dependencies.filter((each) => isOfType(each, "terraform_data"));
    group.push(
      ...[instance.address, ...anchors].filter((each) => !group.includes(each) && state.has(each)),
    );
    for (const account of accounts) byAccount.set(account, group);
  }
  return [...new Set(byAccount.values())];
}

function accountsIn(state: State, group: string[]): Account[] {
  return state
    .instances<Metadata>(ACCOUNT, group)
    .map(
      ({
        address,
        attributes: {
          metadata: [{ name, namespace = "", annotations }],
        },
      }) => {
        const version = Number(annotations?.[VERSION_ANNOTATION] ?? 0);
        return { address, namespace, name, version, issuedAt: annotations?.[ISSUED_ANNOTATION] };
      },
    )
    .sort((a, b) => b.version - a.version);
}

export function recordedTokens(state: State): Recorded<"token", Held>[] {
  const rights = rightsBySubject(state);
  return groupsIn(state).flatMap((group) => {
    const [entry] = ["vault_generic_secret", "vault_kv_secret_v2"].flatMap((type) =>
      state.instances<Entry>(type, group),
    );
    const accounts = accountsIn(state, group);
    const [newest] = accounts;
    // A webhook has an account too, with no version.
    if (!entry && !newest?.version) return [];
    const [receipt] = state.instances<{ data: { delivered_at?: string } }>(
      "kubernetes_config_map_v1",
      group,
    );
    const secrets = state.instances<{ data?: { token?: string } }>("kubernetes_secret_v1", group);
    const delivery = [entry, receipt].flatMap((each) => each?.address ?? []);
    const { mount, name, path, data_json } = entry?.attributes ?? {};
    const vaultPath = mount ? `${mount}/${name}` : path;
    const grants = accounts.flatMap(
      (each) => rights.get(subjectOf(each.namespace, each.name)) ?? [],
    );
    return {
      name: vaultPath?.split("/").at(-1) ?? newest?.name,
      version: newest?.version,
      issuedAt: receipt?.attributes.data.delivered_at ?? newest?.issuedAt,
      location: vaultPath,
      resources: { issuer: group.filter((address) => !delivery.includes(address)), delivery },
      facts: { namespace: newest?.namespace, account: newest?.name, vaultPath, grants },
      held: {
        accounts,
        tokens: secrets.flatMap(({ attributes }) => attributes.data?.token ?? []),
        entry: data_json,
      },
    };
  });
}
