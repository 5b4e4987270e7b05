const SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86_400, w: 7 * 86_400, y: 365 * 86_400 };

/** The seconds in `90s`, `45m`, `12h`, `30d`, `2w`, `1y` (365 days) or `1h30m`; NaN for anything else. */
export function durationSeconds(duration: string): number {
  const compact = duration.replace(/\s/g, "");
  if (!/^(\d+[smhdwy])+$/.test(compact)) return NaN;
  return [...compact.matchAll(/(\d+)([smhdwy])/g)].reduce(
    (sum, [, count, unit]) => sum + Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN],
    0,
  );
}
