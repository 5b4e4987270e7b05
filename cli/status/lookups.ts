import type { StackRef } from "../../stacks/catalog";
import { deployCommand, keyturnCommand } from "../../stacks/command-lines";
import type { Project } from "../../stacks/config/project";
import { Aws } from "../../engine/clients/aws";
import { once as onlyOnce } from "../../engine/once";
import { absentRegion, awaitsDelivery, deployedOf, entriesIn, leafPemIn } from "../deployed";
import type { Deployed } from "../deployed";
import type { Item } from "../inventory";
import type { State } from "../terraform/state";
import type { WebhookObjects } from "../webhooks/objects";
import { lagsBehind } from "../webhooks/trust";
import type { Row } from "./rows";
import type { VaultReader } from "./vault-reader";

/** A deployed stack. */
export interface Source {
  readonly project: Project;
  readonly ref: StackRef;
  readonly state: State;
  readonly vault: VaultReader;
  readonly webhooks: () => Promise<Map<string, WebhookObjects>>;
}

export interface Entry {
  readonly item: Item;
  readonly addresses: string[];
  readonly deployed?: Deployed;
}

/** Asks Vault, since the state records a failed write as done, and holds no expiring token. */
async function inVault(
  source: Source,
  { item, addresses, deployed }: Entry,
): Promise<Partial<Row>> {
  const { ref, state, vault } = source;
  const path = deployed?.location;
  if (!path) return { status: "pending" };
  const [lasting] = entriesIn(state, addresses);
  const entry = await (lasting ? vault.readOr(path, lasting) : vault.read(path));
  const expiresAt = entry?.expires_at;
  if (!lasting && Number.isNaN(Date.parse(expiresAt ?? ""))) {
    const remedy = `run ${keyturnCommand("rotate", ref.name, item.name, "--apply")}`;
    return { status: "pending", detail: `${path} is missing or edited; ${remedy}` };
  }
  const life = lasting ? { neverExpires: true } : { expiresAt };
  return awaitsDelivery(state, addresses, entry) ? { ...life, status: "pending" } : life;
}

async function inCluster(
  { ref, state, webhooks }: Source,
  { item, addresses, deployed }: Entry,
): Promise<Partial<Row>> {
  const objects = (await webhooks()).get(item.name);
  // In development mode, nothing is delivered.
  if (!objects) return {};
  const lags =
    item.kind === "ca"
      ? lagsBehind(objects, deployed?.version ?? 0)
      : objects.secret?.["tls.crt"]?.trim() !== leafPemIn(state, addresses)?.trim();
  const detail = `the cluster lacks what the state has for ${item.name}; run ${deployCommand(ref)}`;
  return lags ? { status: "pending", detail } : {};
}

async function inAcm(
  { project, state }: Source,
  { item, addresses, deployed }: Entry,
): Promise<Partial<Row>> {
  const settings = project.settings.certificates?.[item.name];
  const arn = deployed?.location ?? "";
  const found = await aws().describeCertificate(settings ?? {}, arn);
  const dates = {
    issuedAt: found?.NotBefore?.toISOString(),
    expiresAt: found?.NotAfter?.toISOString(),
  };
  if (!found) return { ...dates, status: "pending", detail: `${arn} is gone` };
  const absent = absentRegion(settings?.regions, deployedOf(state, item, addresses));
  return absent
    ? { ...dates, status: "pending", detail: `${item.name} is not in ${absent} yet` }
    : dates;
}

/** What the state alone cannot tell, such as that a write failed, or that ACM has renewed. */
export function lookUp(source: Source, entry: Entry): Promise<Partial<Row>> {
  const lookups = { token: inVault, certificate: inCluster, ca: inCluster, acm: inAcm };
  return lookups[entry.item.kind](source, entry);
}

const aws = onlyOnce(() => new Aws(process.env));
