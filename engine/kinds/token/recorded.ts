import { ISSUED_ANNOTATION, VERSION_ANNOTATION } from "../../../lib/access/account";
import type { Rights, TokenFacts } from "../../../lib/access/facts";
import { floorOf, LEDGER_NAME } from "../../../lib/access/ledger";
import { subjectOf } from "../../../lib/kubernetes/token-claims";
import { fullName, isManaged } from "../../clients/metadata";
import type { Metadata as ObjectMetadata } from "../../clients/metadata";
import type { VaultEntry } from "../../clients/vault";
import { isOfType } from "../../terraform/state";
import type { Instance, State } from "../../terraform/state";
import type { Recorded } from "../kind";

export const ACCOUNT = "kubernetes_service_account_v1";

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
  /** The bindings that name one of the accounts, each with who declared it. */
  readonly bindings: [string, "keyturn" | "app"][];
  /** As Terraform last tried to write it. That of an expiring token is in no state. */
  readonly entry?: string;
}

type Metadata = { metadata: [ObjectMetadata] };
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

interface Bound {
  readonly rights: Rights;
  readonly metadata: ObjectMetadata;
}

/** The state's bindings and what they give, by their subjects. */
function bindingsBySubject(state: State): Map<string, Bound[]> {
  const bothScopes = <A extends Metadata>(kind: string): A[] =>
    [`kubernetes_${kind}`, `kubernetes_cluster_${kind}`]
      .flatMap((type) => [...state.instances<A>(`${type}_v1`), ...state.instances<A>(type)])
      .map(({ attributes }) => attributes);
  const roles = new Map(
    bothScopes<Role>("role").map(({ metadata: [{ namespace = "", name }], rule }) => [
      `${namespace}/${name}`,
      rule.map(({ api_groups: apiGroups, resource_names: names, resources, verbs }) => ({
        ...{ apiGroups, resources, verbs },
        resourceNames: names?.length ? names : undefined,
      })),
    ]),
  );
  const bound = new Map<string, Bound[]>();
  for (const {
    metadata: [metadata],
    role_ref: [role],
    subject,
  } of bothScopes<Binding>("role_binding")) {
    const { namespace } = metadata;
    const rules = roles.get(`${role.kind === "Role" ? namespace : ""}/${role.name}`);
    const where = namespace ? { namespaces: [namespace] } : { clusterWide: true };
    const rights = { ...where, ...(rules ? { rules } : { clusterRole: role.name }) };
    for (const key of subject.map((each) => subjectOf(each.namespace, each.name)))
      bound.set(key, [...(bound.get(key) ?? []), { rights, metadata }]);
  }
  return bound;
}

/** The lines of each ledger in the state, by its namespace. */
export function recordedLedgers(state: State): Map<string | undefined, Map<string, string>> {
  return new Map(
    state
      .instances<Metadata & { data?: Record<string, string> }>("kubernetes_config_map_v1")
      .filter(({ attributes }) => attributes.metadata[0].name === LEDGER_NAME)
      .map(({ attributes }) => [
        attributes.metadata[0].namespace,
        new Map(Object.entries(attributes.data ?? {})),
      ]),
  );
}

/** The lowest version that the recorded ledger allows each holder. */
export function recordedFloors(state: State): (facts: TokenFacts) => number | undefined {
  const ledgers = recordedLedgers(state);
  return ({ namespace, vaultPath = "" }) => {
    const line = ledgers.get(namespace)?.get(vaultPath.split("/").at(-1) ?? "");
    return line === undefined ? undefined : floorOf(line);
  };
}

/** The resources of each holder. An entry ties together the accounts that it was written after. */
function groupsIn(state: State): string[][] {
  const byAccount = new Map<string, string[]>();
  const accountsOf = ({ address, dependencies }: Instance): string[] =>
    [address, ...dependencies].filter((each) => isOfType(each, ACCOUNT));
  const isAnchor = (address: string): boolean =>
    Number(state.at<{ input?: { value: unknown } }>(address)[0]?.attributes.input?.value) > 0;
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
    // Pins are terraform_data too, but only an anchor has a version for its input.
    const anchors = instance.dependencies.filter(
      (each) => isOfType(each, "terraform_data") && isAnchor(each),
    );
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
  const bySubject = bindingsBySubject(state);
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
    const bound = accounts.flatMap(
      (each) => bySubject.get(subjectOf(each.namespace, each.name)) ?? [],
    );
    const grants = bound.filter(({ metadata }) => isManaged(metadata)).map(({ rights }) => rights);
    const bindings = bound.map(({ metadata }): Held["bindings"][number] => [
      fullName(metadata),
      isManaged(metadata) ? "keyturn" : "app",
    ]);
    const vaultProvider = entry?.alias && `vault.${entry.alias}`;
    const binding = bound.find(({ metadata }) => isManaged(metadata))?.metadata.name;
    return {
      name: vaultPath?.split("/").at(-1) ?? newest?.name,
      version: newest?.version,
      issuedAt: receipt?.attributes.data.delivered_at ?? newest?.issuedAt,
      location: vaultPath,
      resources: { issuer: group.filter((address) => !delivery.includes(address)), delivery },
      facts: {
        namespace: newest?.namespace,
        account: newest?.name,
        vaultPath,
        grants,
        vaultProvider,
        binding,
      },
      held: {
        accounts,
        bindings,
        tokens: secrets.flatMap(({ attributes }) => attributes.data?.token ?? []),
        entry: data_json,
      },
    };
  });
}
