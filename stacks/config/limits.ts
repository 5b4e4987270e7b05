/** Far above real use. Each is checked before the work that it bounds. */
export const LIMITS = {
  fileBytes: 2 * 1024 * 1024,
  /** Lines, and items within lines. */
  entries: 120_000,
  /** Values, counted once for each alias that repeats them. */
  values: 500_000,
  depth: 64,
  clusters: 2_000,
  users: 12_000,
  /** What the file expands to. Synth of so many takes about 2 GB, which Node can still be given. */
  resources: 120_000,
};
