import pLimit from "p-limit";
import { unique } from "../../lib/core/names";
import { allEnded, concurrencyOf, progress } from "../concurrency";
import { holdings } from "../operation";
import type { Hold } from "../operation";
import { bySlices, byTargets } from "./parts";
import type { Part, Setting, Way } from "./parts";
import { describeChanges } from "./plan-text";
import type { PlannedChange } from "./plan-text";
import { batchesOf, isManaged, Slicer } from "./slices";
import type { Run, Scope } from "./stack-run";
import type { StateLock } from "./state-lock";

/** What Terraform is to work on. */
export interface Work {
  /** What serves the whole stack. */
  readonly common: string[];
  /** Each holder's addresses. Those of different holders can be applied in any order. */
  readonly groups: string[][];
}

/** One part if all fits. Otherwise the first has what the others share, and they follow it. */
export function partsOf(slicer: Slicer, { common, groups }: Work, size: number): Part[] {
  const batches = batchesOf(groups, size);
  const inBatches = new Set(batches.flat());
  const counts = new Map<string, number>();
  for (const address of batches.flatMap((batch) => [...slicer.closureOf(batch)]))
    counts.set(address, (counts.get(address) ?? 0) + 1);
  const shared = [...counts].flatMap(([address, count]) =>
    isManaged(address) && (count > 1 || !inBatches.has(address)) ? address : [],
  );
  const rootsOfParts =
    batches.length > 1 ? [[...common, ...shared], ...batches] : [[...common, ...inBatches]];
  const taken = new Set<string>();
  return rootsOfParts.map((roots) => {
    const closure = slicer.closureOf(roots);
    const own = [...closure].filter((address) => !taken.has(address));
    for (const address of own) taken.add(address);
    return { roots: unique(roots), closure, own };
  });
}

/** Throws for changes that must not be applied. */
type Check = (changes: PlannedChange[]) => void;

interface Planned {
  readonly run: Run;
  readonly changes: PlannedChange[];
  readonly release: () => Promise<void>;
}

const keyOf = ({ action, address }: PlannedChange): string => `${action} ${address}`;

/** Terraform on only some of a stack, in parts that are small enough to be quick. */
export class PartedRun implements Run {
  private readonly way: Way;
  private readonly parts: Part[];
  private readonly planned = new Map<Part, Planned>();
  private scope: Scope = {};

  /** With the lock of a local state, it slices that too. */
  constructor(
    private readonly setting: Omit<Setting, "slicer">,
    work: Work,
    private readonly hold: Hold,
    lock?: StateLock,
  ) {
    const sliced = { ...setting, slicer: new Slicer(setting.configuration) };
    this.way = lock ? bySlices(sliced, lock) : byTargets(sliced);
    this.parts = partsOf(sliced.slicer, work, this.way.size);
  }

  get text(): string {
    return this.parts.map((part) => this.planned.get(part)?.run.text).join("\n\n");
  }

  async plan(scope: Scope): Promise<PlannedChange[]> {
    this.scope = scope;
    const saved = scope.saved || this.parts.length > 1;
    await this.inParts("planned", this.parts, async (part) =>
      this.planned.set(part, await this.planPart(part, { ...scope, saved })),
    );
    const changes = this.parts.flatMap((part) => this.planned.get(part)?.changes ?? []);
    return [...new Map(changes.map((each) => [keyOf(each), each])).values()];
  }

  /** A part that the first has overtaken is planned again, and may then do only what it showed. */
  apply(): Promise<void> {
    return this.applyParts((part) => {
      const planned = this.planned.get(part) as Planned;
      const own = new Set(part.own);
      const stands =
        part === this.parts[0] ||
        (this.way.independent && planned.changes.every(({ resource }) => own.has(resource)));
      if (stands) return Promise.resolve(planned);
      const shown = new Set(planned.changes.map(keyOf));
      return this.planPart(part, this.scope, (changes) => {
        const more = changes.filter((each) => !shown.has(keyOf(each)));
        if (more.length > 0)
          throw new Error(`The plan has changed since it was shown:\n${describeChanges(more)}`);
      });
    });
  }

  /** For work that is agreed already: plans each part once, and applies it if it passes the check. */
  planAndApply(scope: Scope, check: Check): Promise<void> {
    return this.applyParts((part) => this.planPart(part, scope, check));
  }

  private async planPart(part: Part, scope: Scope, check?: Check): Promise<Planned> {
    const { hold, release } = holdings();
    this.hold(release);
    const run = this.way.open(part, hold);
    const changes = await run.plan(scope);
    check?.(changes);
    return { run, changes, release };
  }

  private async applyParts(planOf: (part: Part) => Promise<Planned>): Promise<void> {
    const apply = async (part: Part): Promise<void> => {
      const { run, release } = await planOf(part);
      await run.apply().finally(release);
    };
    try {
      await apply(this.parts[0] as Part);
      await this.inParts("applied", this.parts.slice(1), apply);
    } finally {
      this.way.finish?.();
    }
  }

  /** After a failure, the parts that have begun are finished, and no other starts. */
  private async inParts(verb: string, parts: Part[], work: (part: Part) => Promise<unknown>) {
    const { context, name } = this.setting;
    const limit = pLimit(this.way.independent ? concurrencyOf(context) : 1);
    const count = progress(context, parts.length);
    let failed = false;
    const attempt = async (part: Part): Promise<void> => {
      if (failed) return;
      await work(part).catch((error: unknown) => {
        failed = true;
        throw error;
      });
      count(`${name}, parts ${verb}`);
    };
    await allEnded(parts.map((part) => limit(attempt, part)));
  }
}
