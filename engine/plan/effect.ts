/** In the order in which a plan tells them. */
export const EFFECT_TYPES = [
  "gain",
  "loss",
  "add",
  "remove",
  "rotate",
  "renew",
  "drift",
  "change",
] as const;

/** One thing that a deploy would do to a stack, in the user's words. */
export interface Effect {
  readonly type: (typeof EFFECT_TYPES)[number];
  /** The user, webhook or certificate, if it is about one. */
  readonly name?: string;
  /** Such as `erin: +cluster-admin`. It names no stack, so that a fleet's equal effects make one line. */
  readonly text: string;
}
