/** Work that several callers share, started by the first that needs it. */
export function once<T>(work: () => T): () => T {
  let result: [T] | undefined;
  return () => (result ??= [work()])[0];
}
