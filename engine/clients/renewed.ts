export interface Expiring {
  readonly expiration?: Date;
}

/** A credential that all callers share, fetched again once it has expired or been refused. */
export class Renewed<T extends Expiring> {
  private pending?: Promise<T>;
  private held?: T;

  constructor(private readonly fetch: () => Promise<T>) {}

  /** A failure is shared too, so a broken plugin runs once and not for every request. */
  get(): Promise<T> {
    if (this.held?.expiration && this.held.expiration.getTime() <= Date.now()) this.drop(this.held);
    return (this.pending ??= this.fetch().then((fresh) => (this.held = fresh)));
  }

  /** Does nothing if another caller has already dropped this one. */
  drop(refused: T): void {
    if (this.held === refused) this.held = this.pending = undefined;
  }
}
