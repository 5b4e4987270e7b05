import { ISSUED_ANNOTATION, VERSION_ANNOTATION } from "../lib/access/account";
import { regionOf } from "../lib/aws/shapes";
import { claimsOf } from "../lib/kubernetes/token-claims";
import type { VaultEntry } from "../engine/clients/vault";
import type { Item } from "./inventory";
import type { State } from "./terraform/state";

/** What the state says of an item. An ACM certificate has one for each region. */
export interface Deployed {
  readonly version: number;
  readonly issuedAt?: string;
  readonly expiresAt?: string;
  /** The Vault path or the ARN. */
  readonly location?: string;
}

interface Certificate {
  readonly validity_start_time: string;
  readonly validity_end_time: string;
}

const numberIn = (text: string | undefined, pattern: RegExp): number =>
  Number(pattern.exec(text ?? "")?.[1]);

export function vaultPathsIn(state: State, among?: string[]): string[] {
  const lasting = state.instances<{ path: string }>("vault_generic_secret", among);
  const expiring = state.instances<{ mount: string; name: string }>("vault_kv_secret_v2", among);
  return [
    ...lasting.map(({ attributes }) => attributes.path),
    ...expiring.map(({ attributes: { mount, name } }) => `${mount}/${name}`),
  ];
}

/** The entries as Terraform last tried to write them. That of an expiring token is in no state. */
export function entriesIn(state: State, among: string[]): VaultEntry[] {
  return state
    .instances<{ data_json: string }>("vault_generic_secret", among)
    .map(({ attributes }) => JSON.parse(attributes.data_json) as VaultEntry);
}

export function tokensIn(state: State, among: string[]): string[] {
  const secrets = state.instances<{ data?: { token?: string } }>("kubernetes_secret_v1", among);
  return secrets.flatMap(({ attributes }) => attributes.data?.token ?? []);
}

export interface DeployedAccount {
  readonly address: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly version: number;
  readonly issuedAt?: string;
}

/** The newest first. */
export function accountsIn(state: State, among: string[]): DeployedAccount[] {
  type Metadata = Record<"namespace" | "name" | "uid", string> & {
    annotations?: Record<string, string>;
  };
  return state
    .instances<{ metadata: [Metadata] }>("kubernetes_service_account_v1", among)
    .map(({ address, attributes }) => {
      const { namespace, name, uid, annotations } = attributes.metadata[0];
      const version = Number(annotations?.[VERSION_ANNOTATION] ?? 0);
      return { address, namespace, name, uid, version, issuedAt: annotations?.[ISSUED_ANNOTATION] };
    })
    .sort((a, b) => b.version - a.version);
}

/** Whether a rotation stopped between replacing the account and writing the new token to Vault. */
export function awaitsDelivery(state: State, among: string[], entry?: VaultEntry): boolean {
  const [token = "", inSecrets] = [entry?.token, tokensIn(state, among)];
  if (inSecrets.length > 0 && !inSecrets.includes(token)) return true;
  return claimsOf(token).uid !== accountsIn(state, among)[0]?.uid;
}

function token(state: State, among: string[]): Deployed[] {
  const [newest] = accountsIn(state, among);
  if (!newest) return [];
  const [receipt] = state.instances<{ data: { delivered_at: string } }>(
    "kubernetes_config_map_v1",
    among,
  );
  const issuedAt = receipt?.attributes.data.delivered_at ?? newest.issuedAt;
  return [{ version: newest.version, issuedAt, location: vaultPathsIn(state, among)[0] }];
}

function webhookCertificate(state: State, among: string[], kind: Item["kind"]): Deployed[] {
  const key = state
    .instances("tls_private_key", among)
    .find((each) => each.key?.includes("-ca"))?.key;
  const version = numberIn(key, kind === "ca" ? /-ca(\d+)$/ : /^v(\d+)-/);
  const certificates =
    kind === "ca"
      ? state
          .instances<Certificate>("tls_self_signed_cert", among)
          .filter((ca) => ca.key === `${version}`)
      : state.instances<Certificate>("tls_locally_signed_cert", among);
  return certificates.map(({ attributes }) => ({
    version,
    issuedAt: attributes.validity_start_time,
    expiresAt: attributes.validity_end_time,
  }));
}

function acm(state: State, among: string[]): Deployed[] {
  type Acm = { arn: string; not_before: string; not_after: string };
  return state.instances<Acm>("aws_acm_certificate", among).map(({ key, attributes }) => ({
    version: numberIn(key, /^v(\d+)/),
    issuedAt: attributes.not_before || undefined,
    expiresAt: attributes.not_after || undefined,
    location: attributes.arn,
  }));
}

/** A region of the file's that has no certificate yet. */
export function absentRegion(wanted: string[] = [], deployed: Deployed[]): string | undefined {
  const regions = deployed.map(({ location = "" }) => regionOf(location));
  return wanted.find((region) => !regions.includes(region));
}

/** A webhook's serving certificate. */
export function leafPemIn(state: State, among: string[]): string | undefined {
  return state.instances<{ cert_pem: string }>("tls_locally_signed_cert", among)[0]?.attributes
    .cert_pem;
}

/** `among` holds the item's addresses. */
export function deployedOf(state: State, { kind }: Item, among: string[]): Deployed[] {
  if (kind === "token") return token(state, among);
  return kind === "acm" ? acm(state, among) : webhookCertificate(state, among, kind);
}
