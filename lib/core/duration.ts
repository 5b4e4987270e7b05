const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400 };

/** The seconds in `90s`, `45m`, `12h`, `30d` or `1h30m`; NaN for anything else. */
export function durationSeconds(duration: string): number {
  const compact = duration.replace(/\s/g, "");
  if (!/^(\d+[smhd])+$/.test(compact)) return NaN;
  return [...compact.matchAll(/(\d+)([smhd])/g)].reduce(
    (sum, [, count, unit]) => sum + Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN],
    0,
  );
}
