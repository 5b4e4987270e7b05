import fc from "fast-check";
import { durationSeconds } from "../../../lib/core/duration";
import { SEED } from "../../support/synth";

test("the parts of a duration add up", async () => {
  await fc.assert(
    fc.property(fc.nat(999), fc.nat(99), fc.nat(99), fc.nat(99), (d, h, m, s) => {
      expect(durationSeconds(`${d}d ${h}h${m}m${s}s`)).toBe(((d * 24 + h) * 60 + m) * 60 + s);
    }),
    SEED,
  );
});

test("a week is 7 days, and a year 365", () => {
  expect(durationSeconds("1y 2w")).toBe(durationSeconds("379d"));
});

test.each(["", "30", "d", "1.5h", "-1d", "1M", "1d and more"])("%p is not a duration", (text) => {
  expect(durationSeconds(text)).toBeNaN();
});
