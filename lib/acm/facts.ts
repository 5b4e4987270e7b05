/** Ends the `for_each` key of a certificate whose key can be exported. */
export const EXPORTABLE = "-exportable";

export interface ZoneFacts {
  readonly id?: string;
  /** It is not in Route 53, so only public DNS can tell what it holds. */
  readonly external?: boolean;
  readonly provider?: string;
}

/** What the manifest says of an ACM certificate. */
export interface AcmFacts {
  /** The primary name. */
  readonly domain?: string;
  readonly names: string[];
  readonly keyAlgorithm?: string;
  readonly exportable?: boolean;
  /** Left out when only Terraform knows them. */
  readonly tags?: Record<string, string>;
  /** Left out, it is in the provider's region. */
  readonly regions?: string[];
  /** By clean name. */
  readonly zones: Record<string, ZoneFacts>;
  /** The names, without a wildcard, whose records no deploy of this stack writes. */
  readonly borrowed: string[];
  readonly provider?: string;
}
