/** The pins that `keyturn deploy --accept` replaces. Apart from `pin.ts`, so that the flags load no cdktf. */
export const ACCEPTABLE = ["cluster", "vault", "name"] as const;

export type Acceptable = (typeof ACCEPTABLE)[number];
