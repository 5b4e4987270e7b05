/** Something in an area that the state lacks: left by a killed run, or put there by someone else. */
export interface Stray {
  /** Such as `serviceaccount acme-access/dave`. */
  readonly what: string;
  /** The name of its holder, as far as that can be told. */
  readonly name: string;
  /** Whether keyturn made it for this area. Nothing else is ever deleted. */
  readonly ours: boolean;
  /** Whether a deploy would make one of that name. */
  readonly wanted: boolean;
  /** Whether it is an account or a token, and so signs in. */
  readonly signsIn?: boolean;
  /** If it is an account. */
  readonly account?: { namespace: string; name: string; uid: string; version: number };
  /** Whether a deploy imports it as it is. */
  readonly adopted?: boolean;
  readonly byHand: string;
  remove(): Promise<unknown>;
}
