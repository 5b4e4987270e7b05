import type { Rights } from "../../lib/access/facts";
import {
  adoptedSecretOf,
  generationsOf,
  grantsOf,
  holdersOf,
  vaultFolder,
} from "../../lib/access/layout";
import type { Holder } from "../../lib/access/layout";
import { unique } from "../../lib/core/names";
import { VERSION_KEYS } from "../../lib/rotation/manifest";
import type { KindName } from "../../lib/rotation/manifest";
import { entriesOf, sectionOf } from "../../stacks/catalog";
import type { StackRef } from "../../stacks/catalog";
import { vaultProviderOf } from "../../stacks/config/cluster-schema";
import { valueAt } from "../../stacks/config/paths";
import type { Settings } from "../../stacks/config/schema";
import type { WebhookEntry } from "../../stacks/config/webhook-schema";
import type { Effect } from "./effect";
import { rightsEffects } from "./rights";
import { settingEffects, settingsText } from "./settings";
import { added, adopted, entryMoves, inOrder, removed, tokenDies, versionEffects } from "./words";

/** Words the difference of one stack in two files. */

export interface StackInFile {
  readonly settings: Settings;
  readonly ref: StackRef;
}

/** A user, webhook, controller or certificate. */
interface Entry {
  readonly kinds: KindName[];
  readonly keys: Partial<Holder & WebhookEntry>;
  readonly holder?: Holder;
  /** Where a holder's entry is in Vault. */
  readonly folder?: string;
}

/** They have words of their own. */
const WORDED = [
  "clusterRole",
  "rules",
  "namespaces",
  "clusterWide",
  "rbac",
  ...Object.values(VERSION_KEYS),
];

function except(keys: object = {}, unwanted: string[]): object {
  return Object.fromEntries(Object.entries(keys).filter(([key]) => !unwanted.includes(key)));
}

function entriesIn(stack?: StackInFile): Map<string, Entry> {
  if (!stack) return new Map();
  const { settings, ref } = stack;
  if (ref.kind === "access" && ref.cluster.access) {
    const { access } = ref.cluster;
    const folder = `${settings.vault.mount}/${vaultFolder({ ...access, provider: vaultProviderOf(ref.cluster) })}`;
    return new Map(
      holdersOf(access).map((holder) => [
        holder.key,
        { kinds: ["token"], keys: holder, holder, folder },
      ]),
    );
  }
  return new Map(
    entriesOf(settings, ref).map(({ name, kinds, path }) => [
      name,
      { kinds, keys: valueAt(settings, [...sectionOf(ref), ...path]) as Entry["keys"] },
    ]),
  );
}

/** All that a stack is made from besides its entries: what is its own, and what the whole file shares. */
function surroundingsOf({ settings, ref }: StackInFile): [own: object, shared: object] {
  const { name, state, vault, zones } = settings;
  if (ref.kind === "certificates") return [{}, { name, state, zones }];
  const { eks, gke, ovh, kubeconfig, access } = ref.cluster;
  if (ref.kind === "cluster") return [{ ovh }, { name, state }];
  const { serviceName, kubeId, region, endpoint } = ovh ?? {};
  const connection = {
    eks,
    gke,
    ovh: ovh && { serviceName, kubeId, region, endpoint },
    kubeconfig: kubeconfig && { path: kubeconfig.path, context: kubeconfig.context || undefined },
  };
  if (ref.kind !== "access") return [connection, { name, state }];
  // The loader has added the rotations to the versions.
  const own = { ...connection, access: except(access, ["users", "admin", "rotations"]) };
  return [own, { name, state, vault }];
}

function stackEffects(before?: StackInFile, after?: StackInFile): Effect[] {
  if (!after) return [{ type: "remove", text: `the stack ${before?.ref.name} leaves the file` }];
  const [own, shared] = surroundingsOf(after);
  if (before) {
    const [oldOwn, oldShared] = surroundingsOf(before);
    return settingEffects({ ...oldShared, ...oldOwn }, { ...shared, ...own });
  }
  // A cluster's name in the file is free, so only its connection says which one it is.
  const details = settingsText(own);
  return [
    { type: "add", text: `the stack ${after.ref.name} is added${details && ` (${details})`}` },
  ];
}

function deletedNamespaces(...stacks: (StackInFile | undefined)[]): Effect[] {
  const [before, after] = stacks.map((each) =>
    each?.ref.kind === "access" ? each.ref.cluster.access : undefined,
  );
  if (!before?.deleteNamespaces && !after?.deleteNamespaces) return [];
  const kept = new Set(after?.createNamespaces);
  return (before?.createNamespaces ?? [])
    .filter((name) => !kept.has(name))
    .map((name) => ({
      type: "remove",
      text: `the namespace ${name} may be deleted, with all that is in it`,
    }));
}

function grantsIn(entry?: Entry): Rights[] {
  if (entry?.holder) return grantsOf(entry.holder);
  return entry?.keys.rbac ? [{ rules: entry.keys.rbac }] : [];
}

/** A hook sees the requests that it is called for, and a mutating one can rewrite them. */
function hookEffects(name: string, before?: Entry, after?: Entry): Effect[] {
  return (["mutating", "validating"] as const).flatMap((type) => {
    const calls = (entry?: Entry): Rights[] =>
      (entry?.keys[type] ?? []).map(({ rules }) => ({
        rules: rules.map(({ apiGroups, resources, operations: verbs }) => ({
          apiGroups,
          resources,
          verbs,
        })),
      }));
    return rightsEffects(name, calls(before), calls(after), `${type} `);
  });
}

/** A rotation ends the old token too, which goes without saying unless an overlap was asked for. */
function losesToken(before: Holder, after: Holder): boolean {
  if (before.version !== after.version && after.rotation === "revoke") return false;
  const [{ accountName }] = generationsOf(before);
  const stays = generationsOf(after).some((each) => each.accountName === accountName);
  return !stays || !before.expiresAfter !== !after.expiresAfter;
}

function editEffects(name: string, before: Entry, after: Entry): Effect[] {
  const versions = after.kinds.flatMap((kind) => {
    const versionOf = ({ keys }: Entry): number => keys[VERSION_KEYS[kind]] ?? 1;
    return versionEffects(name, kind, versionOf(before), versionOf(after));
  });
  const [from, to] = [before.folder, after.folder];
  const dies = before.holder && after.holder && losesToken(before.holder, after.holder);
  return [
    ...versions,
    ...(dies ? [tokenDies(name)] : []),
    ...(from && to && from !== to ? [entryMoves(name, from, to)] : []),
  ];
}

function entryEffects(name: string, before?: Entry, after?: Entry): Effect[] {
  const rights = [
    ...rightsEffects(name, grantsIn(before), grantsIn(after)),
    ...hookEffects(name, before, after),
  ];
  if (!after) return [...rights, removed(name, before?.kinds[0] ?? "token")];
  const rest = settingEffects(
    before && except(before.keys, WORDED),
    except(after.keys, WORDED),
    name,
  );
  if (before) return [...rights, ...editEffects(name, before, after), ...rest];
  return [
    ...rights,
    (after.holder && adoptedSecretOf(after.holder) ? adopted : added)(name),
    ...rest,
  ];
}

/** One of the two may be missing. */
export function fileEffects(before?: StackInFile, after?: StackInFile): Effect[] {
  const [old, fresh] = [entriesIn(before), entriesIn(after)];
  const entries = unique([...fresh.keys(), ...old.keys()]).flatMap((name) =>
    entryEffects(name, old.get(name), fresh.get(name)),
  );
  return inOrder([...stackEffects(before, after), ...deletedNamespaces(before, after), ...entries]);
}
