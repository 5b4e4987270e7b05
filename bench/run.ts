import { cpus } from "node:os";
import { Sandbox } from "../sandbox/sandbox";
import { runProgram } from "../stacks/config/errors";
import { benchSharedState, benchSmall } from "./access";
import { benchAuth } from "./auth";
import { benchFleet } from "./fleet";
import { benchLarge } from "./large";
import { HEADER } from "./measure";
import { parseCommandLine } from "./options";
import type { Options } from "./options";
import { benchStacks } from "./stacks";
import { benchSynth } from "./synth";

const SUITES: Record<string, (sandbox: Sandbox, options: Options) => Promise<void>> = {
  synth: benchSynth,
  auth: benchAuth,
  small: benchSmall,
  fleet: benchFleet,
  large: benchLarge,
  reissue: (sandbox, options) => benchLarge(sandbox, options, true),
  shared: benchSharedState,
  stacks: benchStacks,
};

void runProgram(async () => {
  const [names, options] = parseCommandLine(Object.keys(SUITES));
  const wanted = new Set(names);
  // It has all the rows of `large`.
  if (wanted.has("reissue")) wanted.delete("large");
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
  if (names.some((name) => name !== "stacks")) console.log(HEADER);
  for (const [name, suite] of Object.entries(SUITES)) {
    // A suite that fails sets the exit status, and the others still run.
    if (wanted.has(name)) await runProgram(() => Sandbox.run((sandbox) => suite(sandbox, options)));
  }
});
