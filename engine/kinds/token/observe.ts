import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { VERSION_ANNOTATION } from "../../../lib/access/account";
import { endpointDigest } from "../../../lib/access/facts";
import type { TokenFacts } from "../../../lib/access/facts";
import { LEDGER_NAME } from "../../../lib/access/ledger";
import { claimsOf } from "../../../lib/kubernetes/token-claims";
import { discover } from "../../clients/discovery";
import type { Discovery } from "../../clients/discovery";
import type { Listed } from "../../clients/metadata";
import type { VaultEntry } from "../../clients/vault";
import type { Systems } from "../../systems";
import { Rbac } from "./rbac";

const WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

export interface RealToken {
  readonly entry?: VaultEntry;
  /** Whether the entry is not as keyturn wrote it. Its token is then sent nowhere. */
  readonly edited?: boolean;
  /** The wanted account, if the cluster has one of that name. */
  readonly account?: { readonly uid: string; readonly version?: number };
  /** Whether the Secret that the entry's token lives by is gone. */
  readonly lostSecret: boolean;
  /** What came of using the token. A token that was refused has no subject. */
  readonly use?: { readonly subject?: string };
  readonly rbac: Rbac;
  /** Whether the ledger of versions, which the state has, is gone. */
  readonly lostLedger: boolean;
  /** Only for a proof of inline rules. */
  readonly discovery?: Discovery;
}

/** Whether the kubeconfig says the same as the keys beside it, so that trying them tries it. */
function isConsistent({ kubeconfig = "", server, ca_data, token }: VaultEntry): boolean {
  type Parsed = { clusters: { cluster: Record<string, string> }[]; users: { user: object }[] };
  try {
    const { clusters, users } = parse(kubeconfig, { logLevel: "error" }) as Parsed;
    const said = clusters.map(({ cluster }) => [
      cluster.server,
      cluster["certificate-authority-data"],
    ]);
    return isDeepStrictEqual(
      [said, users.map(({ user }) => user)],
      [[[server, ca_data]], [{ token }]],
    );
  } catch {
    return false;
  }
}

async function useToken(
  entry: VaultEntry,
  facts: TokenFacts,
  systems: Systems,
): Promise<RealToken["use"]> {
  type Review = { status?: { userInfo?: { username: string } } };
  const holder = systems.cluster(facts.clusterProvider).asHolder(entry);
  const { status, body } = await holder.request<Review>("POST", WHO_AM_I, {});
  if (status === 401) return {};
  if (status !== 201) throw new Error(`the API server answered ${status} to a sign-in`);
  return { subject: body.status?.userInfo?.username ?? "nobody" };
}

export async function observeToken(
  { facts, floor }: { facts: TokenFacts; floor?: number },
  systems: Systems,
  prove: boolean,
): Promise<RealToken> {
  const list = (plural: string): Promise<Map<string, Listed>> =>
    systems.objects(facts.clusterProvider, `/api/v1/namespaces/${facts.namespace}/${plural}`, {
      metadataOnly: true,
    });
  const [entry, accounts, secrets, rbac, discovery] = await Promise.all([
    systems.vault(facts.vaultProvider).read(facts.vaultPath),
    list("serviceaccounts"),
    list("secrets"),
    Rbac.read(systems, facts.clusterProvider),
    prove && facts.grants.some(({ rules }) => rules)
      ? discover(systems, facts.clusterProvider)
      : undefined,
  ]);
  const { uid, annotations } = accounts.get(facts.account)?.metadata ?? {};
  const { secret } = claimsOf(entry?.token);
  const moved = facts.endpoint && facts.endpoint !== endpointDigest(entry?.server, entry?.ca_data);
  const edited = entry && (!!moved || (prove && !isConsistent(entry)));
  return {
    ...{ entry, edited, rbac, discovery },
    account: uid
      ? { uid, version: Number(annotations?.[VERSION_ANNOTATION]) || undefined }
      : undefined,
    lostLedger: floor !== undefined && !(await list("configmaps")).has(LEDGER_NAME),
    lostSecret: secret !== undefined && !secrets.has(secret),
    use: entry && prove && !edited ? await useToken(entry, facts, systems) : undefined,
  };
}
