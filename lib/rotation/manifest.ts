import type { Area, TokenFacts } from "../access/facts";
import type { AcmFacts } from "../acm/facts";
import type { ApiPathFacts } from "../pepr/facts";
import type { CertificateFacts } from "../tls/facts";

/** What constructs tell the commands: plain data with no secret, under `"//".keyturn` in a stack's JSON. */

export const MANIFEST_FORMAT = 1;

/** Every kind of thing that rotates, with what its construct says about one. */
export interface FactsByKind {
  token: TokenFacts;
  certificate: CertificateFacts;
  ca: CertificateFacts;
  acm: AcmFacts;
  "api-path": ApiPathFacts;
}

export type KindName = keyof FactsByKind;

/** The prop, and the key in the file, whose number rotates each kind. */
export const VERSION_KEYS = {
  token: "version",
  certificate: "certificateVersion",
  ca: "caVersion",
  acm: "version",
  "api-path": "apiPathVersion",
} as const satisfies Record<KindName, string>;

/** Terraform addresses, by the part that each resource plays in a rotation. */
export interface Resources {
  /** Makes the credential. A rotation may do anything to these. */
  readonly issuer: string[];
  /** Gives it rights. A rotation may only update these, to name another account. */
  readonly grant?: string[];
  /** Spell out those rights. A rotation leaves these alone. */
  readonly roles?: string[];
  /** Exists to hand it over. A rotation may do anything to these. */
  readonly delivery?: string[];
  /** Has other work too. A rotation may only update the arguments that are listed for each. */
  readonly carriers?: Record<string, string[]>;
}

/** One thing that rotates when its number is raised. */
export interface Rotatable<K extends KindName = KindName> {
  readonly kind: K;
  readonly name: string;
  /** Left out when only Terraform knows it. */
  readonly version?: number;
  /** The `RotationAnchor` whose state holds the deployed version, if no other resource does. */
  readonly anchor?: string;
  /** Addresses with their `for_each` keys, which the state holds once this version is issued. */
  readonly instances?: string[];
  readonly resources: Resources;
  readonly facts: FactsByKind[K];
  /** The facts that are left out because only Terraform knows them. */
  readonly unknown?: string[];
}

export interface Manifest {
  readonly format: number;
  readonly rotatables: Rotatable[];
  readonly areas?: Area[];
}
