import { VERSION_ANNOTATION } from "../../../lib/access/account";
import type { Area, TokenFacts } from "../../../lib/access/facts";
import { overlapOf } from "../../../lib/access/layout";
import { LEDGER_NAME } from "../../../lib/access/ledger";
import { fullName, isManaged } from "../../clients/metadata";
import type { Listed, Metadata } from "../../clients/metadata";
import type { Systems } from "../../systems";
import type { State } from "../../terraform/state";
import type { Stray } from "../stray";
import { RBAC_API } from "./rbac";
import { deleteCommand } from "./rights";

export interface Search {
  readonly area: Area;
  readonly wanted: TokenFacts[];
  readonly state: State;
  readonly systems: Systems;
}

const ACCOUNT_OF_SECRET = "kubernetes.io/service-account.name";

export function holderOf({ name, annotations }: Metadata): string {
  const overlap = overlapOf(name);
  return overlap && `${overlap.version}` === annotations?.[VERSION_ANNOTATION]
    ? overlap.owner
    : name;
}

export function listIn({ area, systems }: Search, plural: string): Promise<Map<string, Listed>> {
  const path = `/api/v1/namespaces/${area.namespace}/${plural}`;
  return systems.objects<Listed>(area.clusterProvider, path, { metadataOnly: true });
}

/** The accounts, token Secrets, ConfigMaps, bindings and roles of an area that the state lacks. */
export async function clusterStrays(search: Search): Promise<Stray[]> {
  const { area, wanted, state, systems } = search;
  const home = area.namespace;
  const unrecorded = async (
    type: string,
    base: string,
  ): Promise<(Metadata & Pick<Stray, "what" | "byHand" | "remove">)[]> => {
    const plural = `${type.replaceAll("_", "")}s`;
    const listed =
      base === RBAC_API
        ? await systems.list<Listed>(area.clusterProvider, `${base}/${plural}`)
        : [...(await listIn(search, plural)).values()];
    const known = new Set(
      [`kubernetes_${type}_v1`, `kubernetes_${type}`]
        .flatMap((each) => state.objects(each))
        .map(fullName),
    );
    return listed
      .map(({ metadata }) => metadata)
      .filter((each) => !known.has(fullName(each)) && !each.deletionTimestamp)
      .map((each) => {
        const within = each.namespace ? `/namespaces/${each.namespace}` : "";
        const path = `${base}${within}/${plural}/${encodeURIComponent(each.name)}`;
        return {
          ...each,
          what: `${plural.slice(0, -1)} ${fullName(each)}`,
          byHand: deleteCommand(plural.slice(0, -1), each),
          remove: () => systems.cluster(area.clusterProvider).delete(path, each.uid),
        };
      });
  };
  const [accounts, secrets, maps, ...rbac] = await Promise.all([
    ...["service_account", "secret", "config_map"].map((type) => unrecorded(type, "/api/v1")),
    ...["role_binding", "cluster_role_binding", "role", "cluster_role"].map((type) =>
      unrecorded(type, RBAC_API),
    ),
  ]);

  const byAccount = new Map(
    wanted.flatMap((each) =>
      [each.account, each.formerAccount ?? []].flat().map((name) => [name, each]),
    ),
  );
  const strayAccounts = new Set(accounts?.map(({ name }) => name));
  const bindings = new Set(wanted.map(({ binding }) => binding));
  return [
    ...(accounts ?? [])
      .filter(({ name }) => name !== "default")
      .map((each) => ({
        ...each,
        name: holderOf(each),
        ours: isManaged(each),
        wanted: byAccount.has(each.name),
        account: {
          namespace: home,
          name: each.name,
          uid: each.uid,
          version: Number(each.annotations?.[VERSION_ANNOTATION]) || 0,
        },
        adopted: byAccount.get(each.name)?.adopted,
        signsIn: true,
      })),
    ...(secrets ?? []).flatMap((each) => {
      const account = each.annotations?.[ACCOUNT_OF_SECRET];
      // Kubernetes deletes the token with its account, which is told of already.
      if (!account || (strayAccounts.has(account) && account !== "default")) return [];
      return { ...each, name: account, ours: isManaged(each), wanted: false, signsIn: true };
    }),
    ...(maps ?? []).filter(isManaged).map((each) => {
      const name = each.name.replace(/-delivery$/, "");
      return {
        ...each,
        name,
        ours: true,
        wanted: name === LEDGER_NAME || bindings.has(`${home}:${name}`),
      };
    }),
    ...rbac
      .flat()
      .filter((each) => isManaged(each) && each.name.startsWith(`${home}:`))
      .map((each) => ({
        ...each,
        name: each.name.slice(home.length + 1),
        ours: true,
        wanted: bindings.has(each.name),
      })),
  ];
}
