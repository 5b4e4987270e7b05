/** One line of the report: keyturn and a baseline, timed in the same run. */
export interface Comparison {
  readonly job: string;
  readonly seconds: number;
  readonly baseline: string;
  readonly baselineSeconds: number;
  /** How many times faster than the baseline keyturn should be. */
  readonly goal?: number;
}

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

export function report({ job, seconds, baseline, baselineSeconds, goal }: Comparison): void {
  const shown = (s: number): string =>
    s < 1 ? `${(s * 1000).toFixed(0)} ms` : `${s.toFixed(1)} s`;
  const times = (ratio: number): string =>
    ratio >= 1 ? `${ratio.toFixed(1)}x faster` : `${(1 / ratio).toFixed(1)}x the time`;
  const ratio = baselineSeconds / seconds;
  const verdict = goal ? `${times(goal)}: ${ratio >= goal ? "met" : "**missed**"}` : "";
  const cells = [job, shown(seconds), baseline, shown(baselineSeconds), times(ratio), verdict];
  console.log(`| ${cells.join(" | ")} |`);
}
