export type Work = () => Promise<unknown>;

export async function time(work: Work): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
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
  const median = (times: number[]): number => times.sort((a, b) => a - b)[rounds >> 1] ?? NaN;
  const entries = runs.map(({ name, times }) => [name, median(times)]);
  return Object.fromEntries(entries) as Record<K, number>;
}

export const HEADER =
  "| Job | keyturn | Baseline | Its time | Ratio | Goal |\n|---|---|---|---|---|---|";

/** A job's name and its seconds. */
export type Timing = readonly [string, number];

export function seconds(time: number): string {
  return time < 1 ? `${(time * 1000).toFixed(0)} ms` : `${time.toFixed(1)} s`;
}

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const verdict = (met: boolean): string => (met ? "met" : "**missed**");

/** One line of the report. `goal` is how many times faster than the baseline keyturn should be. */
export function report([job, ours]: Timing, [baseline, theirs]: Timing, goal?: number): void {
  const times = (ratio: number): string =>
    ratio >= 1 ? `${+ratio.toFixed(2)}x faster` : `${+(1 / ratio).toFixed(2)}x the time`;
  const ratio = theirs / ours;
  const judged = goal ? `${goal === 1 ? "faster" : times(goal)}: ${verdict(ratio >= goal)}` : "";
  printRow(job, seconds(ours), baseline, seconds(theirs), times(ratio), judged);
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
