import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { Kubernetes } from "../sandbox/servers/kubernetes";
import type { Vault } from "../sandbox/servers/vault";
import { time } from "./measure";
import type { Work } from "./measure";

const POLL_MS = 20;

/** Where one cluster's holders have their accounts, and their entries below Vault's `secret`. */
export interface Site {
  readonly cluster: Kubernetes;
  readonly namespace: string;
  readonly vault: Vault;
  readonly folder: string;
}

interface Account {
  readonly site: Site;
  readonly name: string;
  readonly uid: string;
}

interface Listed {
  readonly metadata?: { name: string; uid: string };
}

/** The API server remembers a token for 10 s, which a rotation would have to wait out. */
export const outwaitTokenCache = (): Promise<void> => sleep(10_500);

const accountsPath = ({ namespace }: Site): string =>
  `/api/v1/namespaces/${namespace}/serviceaccounts`;

async function accountsAt(sites: Site[]): Promise<Account[]> {
  const lists = sites.map(async (site) => {
    const { items } = await site.cluster.get<{ items: Required<Listed>[] }>(accountsPath(site));
    return items.map(({ metadata: { name, uid } }) => ({ site, name, uid }));
  });
  return (await Promise.all(lists)).flat();
}

/** The accounts of these holders at each site. All of them must exist. */
export async function accountsOf(sites: Site[], names: string[]): Promise<Account[]> {
  const wanted = new Set(names);
  const accounts = (await accountsAt(sites)).filter(({ name }) => wanted.has(name));
  assert.equal(accounts.length, sites.length * names.length, "some accounts are missing");
  return accounts;
}

export async function survivorsOf(accounts: Account[]): Promise<Account[]> {
  const present = await accountsAt([...new Set(accounts.map(({ site }) => site))]);
  const uids = new Set(present.map(({ uid }) => uid));
  return accounts.filter(({ uid }) => uids.has(uid));
}

async function exists({ site, name, uid }: Account): Promise<boolean> {
  const { body } = await site.cluster.request<Listed>("GET", `${accountsPath(site)}/${name}`);
  return body.metadata?.uid === uid;
}

/** Checks that each holder's token in Vault signs in as the account that they have now. */
export async function expectIssued(sites: Site[], names: string[]): Promise<void> {
  const check = async ({ site: { cluster, vault, folder }, name, uid }: Account): Promise<void> => {
    const entry = await vault.api.request<{ data?: { data?: { token?: string } } }>(
      "GET",
      `/v1/secret/data/${folder}/${name}`,
    );
    const { body } = await cluster.request<{ status?: { userInfo?: { uid: string } } }>(
      "POST",
      "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      {},
      entry.body.data?.data?.token ?? "missing",
    );
    assert.equal(body.status?.userInfo?.uid, uid, `${folder}/${name} does not sign in`);
  };
  await pMap(await accountsOf(sites, names), check, { concurrency: 8 });
}

/** Polls one account, and lists the others only when it has gone, to take little from the command. */
async function untilDead(accounts: Account[], hasEnded: () => boolean): Promise<void> {
  let alive = accounts;
  for (let watched; (watched = alive[alive.length >> 1]);) {
    while (!hasEnded() && (await exists(watched))) await sleep(POLL_MS);
    const isLastLook = hasEnded();
    alive = await survivorsOf(alive);
    assert(!isLastLook || alive.length === 0, `old accounts still alive: ${alive.length}`);
  }
}

/** The seconds from a revocation's start until the old accounts are gone, and until its end. */
export async function timeRevocation(
  sites: Site[],
  names: string[],
  revoke: Work,
): Promise<Record<"dead" | "reissued", number>> {
  const accounts = await accountsOf(sites, names);
  await outwaitTokenCache();
  let ended = false;
  const [reissued, dead] = await Promise.all([
    time(revoke).finally(() => (ended = true)),
    time(() => untilDead(accounts, () => ended)),
  ]);
  await expectIssued(sites, names);
  return { dead, reissued };
}
