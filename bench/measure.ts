export type Work = () => Promise<unknown>;

export async function time(work: Work): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const middleOf = (times: number[]): number => times.sort((a, b) => a - b)[times.length >> 1] ?? NaN;

/** The median of a measurement that does its own timing, and so can leave its checks out. */
export async function median(rounds: number, measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < rounds) times.push(await measure());
  return middleOf(times);
}

/** The median seconds of each job. The jobs take turns, so that a busy moment costs all alike. */
export async function medians<K extends string>(
  rounds: number,
  jobs: Record<K, Work>,
): Promise<Record<K, number>> {
  const runs = Object.entries<Work>(jobs).map(([name, work]) => ({
    name,
    work,
    times: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const run of runs) run.times.push(await time(run.work));
  }
  const entries = runs.map(({ name, times }) => [name, middleOf(times)]);
  return Object.fromEntries(entries) as Record<K, number>;
}

export const HEADER =
  "| Job | keyturn | Baseline | Its time | Ratio | Goal |\n|---|---|---|---|---|---|";

/** A job's name and its seconds. `unfinished` means that it was stopped after that time. */
export type Timing = readonly [job: string, seconds: number, unfinished?: boolean];

export function seconds(time: number): string {
  return time < 1 ? `${(time * 1000).toFixed(0)} ms` : `${time.toFixed(1)} s`;
}

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const verdict = (met: boolean): string => (met ? "met" : "**missed**");

/** One line of the report. `goal` is how many times faster than the baseline keyturn should be. */
export function report([job, ours]: Timing, against?: Timing | false, goal?: number): void {
  if (!against) return printRow(job, seconds(ours), "", "", "", "");
  const [baseline, theirs, unfinished] = against;
  const over = unfinished ? "over " : "";
  const times = (ratio: number): string =>
    ratio >= 1 ? `${+ratio.toFixed(2)}x faster` : `${+(1 / ratio).toFixed(2)}x the time`;
  const ratio = theirs / ours;
  const judged = goal ? `${goal === 1 ? "faster" : times(goal)}: ${verdict(ratio >= goal)}` : "";
  printRow(job, seconds(ours), baseline, over + seconds(theirs), over + times(ratio), judged);
}

export function reportPeak(job: string, megabytes: number, most: number): void {
  printRow(
    `${job}: memory`,
    `${megabytes.toFixed(0)} MB`,
    "",
    "",
    "",
    `${most} MB: ${verdict(megabytes < most)}`,
  );
}
