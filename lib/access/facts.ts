import { shortHash } from "../core/names";
import type { PolicyRule } from "../kubernetes/rbac";

/** A role, and where it holds. */
export interface Rights {
  readonly clusterRole?: string;
  readonly rules?: PolicyRule[];
  readonly namespaces?: string[];
  readonly clusterWide?: boolean;
}

/** What the manifest says of one holder's token. */
export interface TokenFacts {
  readonly namespace: string;
  /** The account whose token is delivered. */
  readonly account: string;
  /** The account of the token before it, in an overlap. */
  readonly formerAccount?: string;
  /** The name of the bindings, and of the roles for inline rules. */
  readonly binding: string;
  /** Whether the account and the entry may exist before the first deploy. */
  readonly adopted?: boolean;
  /** Whether the token before this one goes on working. */
  readonly overlap?: boolean;
  readonly expiresAfter?: string;
  readonly grants: Rights[];
  /** Mount included. */
  readonly vaultPath: string;
  /** The `endpointDigest` of the server and CA in the entry, where both are known at synth. */
  readonly endpoint?: string;
  readonly clusterProvider?: string;
  readonly vaultProvider?: string;
}

/** Where a `ScopedAccess` keeps its things, so that the commands can ask what else is there. */
export interface Area extends Pick<
  TokenFacts,
  "namespace" | "endpoint" | "clusterProvider" | "vaultProvider"
> {
  /** The Vault path above the entries, mount included, unless only Terraform knows it. */
  readonly folder?: string;
  /** The namespace's address. */
  readonly home?: string;
  /** The addresses that serve all holders. A rotation may do anything to these. */
  readonly shared?: string[];
  /** The name of the local that adds lines to the ledger. */
  readonly memory?: string;
}

/** Stands for a server and its CA, which would add a kilobyte to the manifest for each user. */
export function endpointDigest(server = "", caData = ""): string {
  return shortHash(`${server} ${caData}`);
}
