import type { KindName } from "../../lib/rotation/manifest";
import { acm } from "./acm";
import { apiPath } from "./api-path";
import type { Kind } from "./kind";
import { token } from "./token";
import { ca, certificate } from "./webhook-certificate";

const KINDS: { [K in KindName]: Kind<K> } = { token, certificate, ca, acm, "api-path": apiPath };

export const KIND_NAMES = Object.keys(KINDS) as KindName[];

export function kindOf({ kind }: { kind: KindName }): Kind {
  return KINDS[kind] as Kind;
}
