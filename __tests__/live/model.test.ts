import { useSandbox } from "../support/live";
import { runSeed } from "../support/model/run";

// MODEL_SEEDS takes numbers and ranges, such as 3,10-19. MODEL_LOG=1 prints every seed's steps.
// A seed draws the same steps each time, but where a kill lands depends on the machine.
// The default seeds are two that draw many sorts of step early.
const { MODEL_SEEDS = "8,9", MODEL_STEPS = "8" } = process.env;
const steps = Number(MODEL_STEPS);
const seeds = MODEL_SEEDS.split(",").flatMap((range) => {
  const [first, last = first] = range.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
});

const live = useSandbox(async (sandbox) => ({ cluster: await sandbox.startKubernetes() }));
const counts = {};

function count(sort, tookEffect) {
  counts[sort] ??= { ran: 0, effective: 0 };
  counts[sort].ran++;
  if (tookEffect) counts[sort].effective++;
}

afterAll(() => {
  const lines = Object.entries(counts).map(
    ([sort, { ran, effective }]) => `  ${sort}: ${ran} (${effective})`,
  );
  process.stderr.write(`Steps run (and not refused or missed):\n${lines.sort().join("\n")}\n`);
});

test.concurrent.each(seeds)(
  "seed %i: no dead token signs in, verify tells the truth, and nothing foreign is touched",
  (seed) => runSeed(live, seed, steps, count),
  (steps + 10) * 60_000,
);
