import pMap from "p-map";
import { unique } from "../../../lib/core/names";
import { claimsOf, subjectOf } from "../../../lib/kubernetes/token-claims";
import { shellLine } from "../../../stacks/command-lines";
import { InputError } from "../../../stacks/config/errors";
import { TokenHolder } from "../../clients/cluster";
import type { Listed } from "../../clients/metadata";
import type { VaultEntry } from "../../clients/vault";
import { waitFor } from "../../clients/wait";
import { Obstacle } from "../../operation";
import type { Systems } from "../../systems";
import type { Target } from "../../target";
import type { Raise, Recorded, Taken, Watch } from "../kind";
import { entryOf } from "./recorded";
import type { Account, Held } from "./recorded";

const CONCURRENCY = { concurrency: 16 };
/** The API server remembers a success for 10 s. */
const PATIENCE_SECONDS = 30;

const accountsPath = (namespace: string): string =>
  `/api/v1/namespaces/${namespace}/serviceaccounts`;

type TokenRaise = Raise<"token", Held>;
type Departed = Recorded<"token", Held>;

/** The accounts that a rotation deletes, each with its holder. */
function doomedAccounts({
  raises,
  departed,
}: Taken<"token", Held>): (Account & { holder: string })[] {
  const of = (holder = "", { held }: Departed) =>
    held.accounts.map((each) => ({ ...each, holder }));
  const replaced = raises
    .filter(({ to, thing }) => to !== thing.deployed)
    .flatMap(({ thing, leaves }) =>
      thing.recorded
        .flatMap((each) => of(thing.name, each))
        .filter(({ version }) => !leaves || version !== thing.deployed),
    );
  return [...replaced, ...departed.flatMap((each) => of(each.name, each))];
}

/** Terraform would lose its own access halfway, with the account deleted and its work undone. */
export function refuseLockOut(
  { kubeconfig }: Target,
  doomed: { namespace?: string; name: string }[],
): void {
  const own = doomed.find(
    ({ namespace = "", name }) => subjectOf(namespace, name) === kubeconfig?.subject,
  );
  if (!own) return;
  throw new InputError(
    `${kubeconfig?.typedPath} signs in as ${own.name}, whose token this would revoke. Give it other credentials first.`,
  );
}

/** Notes which tokens a rotation must kill, and afterwards watches them die and the new ones work. */
export async function watchTokens(
  taken: Taken<"token", Held>,
  target: Target,
  systems: Systems,
  signal?: AbortSignal,
): Promise<Watch> {
  const { raises, departed, strays } = taken;
  const accounts = doomedAccounts(taken);
  const strayAccounts = strays.flatMap(({ name, account }) =>
    account ? { ...account, holder: name } : [],
  );
  refuseLockOut(target, [...accounts, ...strayAccounts]);
  const read = async ({ thing }: TokenRaise): Promise<VaultEntry | undefined> =>
    systems.vault().read(thing.facts.vaultPath);
  /** The tokens that nothing ties to the file's cluster, whose refusal there would prove nothing. */
  const untied = new Set<string | undefined>();
  const until = (
    what: string,
    entry: VaultEntry,
    state: "isRefused" | "isAccepted",
  ): Promise<unknown> => {
    const holder = untied.has(entry.token)
      ? new TokenHolder(entry)
      : systems.cluster().asHolder(entry);
    return waitFor(what, () => holder[state](), PATIENCE_SECONDS, signal);
  };

  const doomed: VaultEntry[] = [];
  const strayUids = new Set<string | undefined>(strayAccounts.map(({ uid }) => uid));
  let obstacle: Error | undefined;
  /** The uids of the accounts that were seen after the deletion. Another run may have made some. */
  let standing = new Set<string | undefined>();
  const readOld = async (path: string): Promise<VaultEntry | undefined> => {
    try {
      const entry = await systems.vault().read(path);
      return standing.has(claimsOf(entry?.token).uid) ? undefined : entry;
    } catch (error) {
      return void (obstacle = error as Error);
    }
  };
  const rememberDeparted = async ({ held, location }: Departed): Promise<void> => {
    const entry = entryOf(held) ?? (location ? await readOld(location) : undefined);
    if (entry?.server) doomed.push(entry);
  };
  const remember = async (raise: TokenRaise): Promise<void> => {
    const held = raise.thing.recorded.map((each) => each.held);
    const delivered = await readOld(raise.thing.facts.vaultPath);
    // The state's first: an entry in Vault may have been edited.
    const entry = held.map(entryOf).find(Boolean) ?? delivered;
    if (!entry?.server || raise.to === raise.from) return;
    if (held.length === 0 && !strayUids.has(claimsOf(entry.token).uid)) untied.add(entry.token);
    // After an older state was restored, Vault has a newer token of the same account.
    const isNewer = !raise.leaves && claimsOf(delivered?.token).sub === claimsOf(entry.token).sub;
    const tokens = unique([
      entry.token,
      isNewer ? delivered?.token : undefined,
      ...held.flatMap((each) => each.tokens),
    ]);
    const dying = tokens.filter((token) => token && !(raise.leaves && token === entry.token));
    doomed.push(...dying.map((token) => ({ ...entry, token })));
  };

  const accepted = async (raise: TokenRaise): Promise<void> => {
    const entry = await read(raise);
    if (!entry) throw new Error(`Vault has no entry for ${raise.thing.name}`);
    await until(`${raise.thing.name}'s new token`, entry, "isAccepted");
  };
  const bySubject = new Map(
    [...accounts, ...strayAccounts].map((each) => [subjectOf(each.namespace, each.name), each]),
  );
  const refused = async (entry: VaultEntry): Promise<{ name: string; version?: number }> => {
    const { sub = "", secret = "" } = claimsOf(entry.token);
    const { holder: name = sub, version: recorded } = bySubject.get(sub) ?? {};
    const version = Number(/-token-v(\d+)-\w+$/.exec(secret)?.[1]) || recorded;
    await until(`${name}'s old token to be refused`, entry, "isRefused");
    return { name, version };
  };
  // By the uid that each has now, so that no later call can delete its successor.
  const remover = async ({ holder, namespace, name }: (typeof accounts)[number]) => {
    const path = accountsPath(namespace);
    const found = (await systems.objects<Listed>(undefined, path, { metadataOnly: true })).get(
      name,
    );
    const remove = async () =>
      found ? systems.cluster().delete(`${path}/${name}`, found.metadata.uid) : "absent";
    return { name: holder, what: `serviceaccount ${namespace}/${name}`, remove };
  };
  const confirmGone = async (): Promise<void> => {
    const namespaces = unique([...bySubject.values()].map(({ namespace }) => namespace));
    const list = (namespace: string) =>
      systems.cluster().list<Listed>(accountsPath(namespace), { metadataOnly: true });
    const present = (await pMap(namespaces, list)).flat().map(({ metadata }) => metadata);
    standing = new Set(present.map(({ uid }) => uid));
    const { namespace = "", name } =
      present.find(
        (each) =>
          each.deletionTimestamp && bySubject.has(subjectOf(each.namespace ?? "", each.name)),
      ) ?? {};
    if (!name) return;
    const patch = ["-n", namespace, name, "--type=merge", "-p", '{"metadata":{"finalizers":null}}'];
    throw new Obstacle(
      `A finalizer keeps the serviceaccount ${namespace}/${name} from being deleted, so its tokens may still work.`,
      shellLine("kubectl", "patch", "serviceaccount", ...patch),
    );
  };
  return {
    confirmGone,
    doomed: await Promise.all(accounts.map(remover)),
    recall: async () => {
      await pMap(raises, remember, CONCURRENCY);
      await pMap(departed, rememberDeparted, CONCURRENCY);
      return obstacle;
    },
    oldRefused: () => pMap(doomed, refused, CONCURRENCY),
    newAccepted: async () => void (await pMap(raises, accepted, CONCURRENCY)),
  };
}
