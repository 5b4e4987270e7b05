import pMap from "p-map";
import { CLAIMED_KEY } from "../../../lib/access/claims";
import { endpointDigest } from "../../../lib/access/facts";
import { ADMIN, overlapOf } from "../../../lib/access/layout";
import { LEDGER_NAME } from "../../../lib/access/ledger";
import { unique } from "../../../lib/core/names";
import { claimsOf, subjectOf } from "../../../lib/kubernetes/token-claims";
import { shellLine } from "../../../stacks/command-lines";
import { isManaged } from "../../clients/metadata";
import type { Stray } from "../stray";
import { recordedTokens } from "./recorded";
import { holderOf, listIn } from "./strays";
import type { Search } from "./strays";

/**
 * The entries of an area's folder that the state lacks. The least policy may not list the folder, so it
 * also tries every name that the cluster knows. Others' secrets count only where they are in the way.
 */
export async function vaultStrays(search: Search): Promise<Stray[]> {
  const { area, wanted, state, systems } = search;
  const { folder, namespace } = area;
  if (!folder) return [];
  const vault = systems.vault(area.vaultProvider);
  const ledgerPath = `/api/v1/namespaces/${namespace}/configmaps/${LEDGER_NAME}`;
  const [listed, ledger, accounts] = await Promise.all([
    vault.names(folder),
    systems.object<{ data?: object }>(area.clusterProvider, ledgerPath),
    listIn(search, "serviceaccounts").then((all) =>
      [...all.values()].map(({ metadata }) => metadata),
    ),
  ]);
  const inLedger = new Set(Object.keys(ledger?.data ?? {}));
  const uids = new Set(accounts.map(({ uid }) => uid));
  const recorded = new Set(recordedTokens(state).map(({ location }) => location));
  const byPath = new Map(wanted.map((each) => [each.vaultPath, each]));
  const guesses = [...inLedger, ...accounts.filter(isManaged).map(holderOf)];
  const paths = unique([
    ...(listed ?? guesses).map((name) => `${folder}/${name}`),
    ...(listed ? [] : byPath.keys()),
  ]);

  const look = async (path: string): Promise<Stray[]> => {
    if (recorded.has(path) || byPath.get(path)?.adopted) return [];
    // One that is listed and cannot be read is deleted, and has older versions.
    const entry = (await vault.read(path)) ?? (listed ? {} : undefined);
    if (!entry) return [];
    const name = path.slice(folder.length + 1);
    const { sub, uid = "" } = claimsOf(entry.token);
    // Another project may have the same name and folder, on another cluster.
    const isThisCluster =
      uids.has(uid) ||
      (area.endpoint
        ? area.endpoint === endpointDigest(entry.server, entry.ca_data)
        : inLedger.has(name));
    // A copy that someone keeps under another name is theirs.
    const account = name === ADMIN ? (entry.username ?? "") : name;
    const isItsOwn = [sub, overlapOf(sub ?? "")?.owner].includes(subjectOf(namespace, account));
    const ours =
      Reflect.get(entry, CLAIMED_KEY) === namespace ||
      (isItsOwn && !!entry.kubeconfig && isThisCluster);
    if (!ours && !byPath.has(path)) return [];
    const byHand = shellLine("vault", "kv", "metadata", "delete", path);
    const remove = (): Promise<void> => vault.purge(path);
    return [{ what: `entry ${path}`, name, ours, wanted: byPath.has(path), byHand, remove }];
  };
  return (await pMap(paths, look, { concurrency: 16 })).flat();
}
