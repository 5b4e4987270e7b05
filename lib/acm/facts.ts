/** Where the validation record of one name is. */
export interface RecordFacts {
  /** The Route 53 zone. Without one, only public DNS can tell. */
  readonly zone?: { readonly name: string; readonly id?: string; readonly provider?: string };
  /** Whether a deploy of this stack writes it. */
  readonly ours: boolean;
}

/** What the manifest says of an ACM certificate. */
export interface AcmFacts {
  readonly names: string[];
  /** Left out, it is in the provider's region. */
  readonly regions?: string[];
  /** By name, without a wildcard. */
  readonly records: Record<string, RecordFacts>;
  readonly provider?: string;
}
