import { createHash } from "node:crypto";

/** The same draws for the same seed. */
export class Random {
  drawn = 0;

  constructor(readonly seed) {}

  /** At least 0, and below 1. */
  fraction() {
    const hash = createHash("sha256").update(`${this.seed} ${this.drawn++}`).digest();
    return hash.readUInt32BE() / 2 ** 32;
  }

  pick(items) {
    return items[Math.floor(this.fraction() * items.length)];
  }

  /** A key, as likely as its number says. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, count]) => Array(count).fill(key)));
  }
}
