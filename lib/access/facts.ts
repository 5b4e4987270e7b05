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

/** Stands for a server and its CA, which would add a kilobyte to the manifest for each user. */
export function endpointDigest(server = "", caData = ""): string {
  return shortHash(`${server} ${caData}`);
}
