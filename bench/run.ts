import { cpus } from "node:os";
import { Sandbox } from "../sandbox/sandbox";
import { runProgram } from "../stacks/config/errors";
import { benchAccess, benchSharedState } from "./access";
import { benchAuth } from "./auth";
import { HEADER } from "./measure";
import { benchStacks } from "./stacks";
import { benchSynth } from "./synth";

const SUITES = {
  synth: benchSynth,
  auth: benchAuth,
  small: (sandbox: Sandbox) => benchAccess(sandbox, 10),
  large: (sandbox: Sandbox) => benchAccess(sandbox, 500),
  shared: (sandbox: Sandbox) => benchSharedState(sandbox, 500),
  stacks: benchStacks,
};

void runProgram(async () => {
  const wanted = process.argv.slice(2);
  const suites = Object.entries(SUITES).filter(([name]) => !wanted.length || wanted.includes(name));
  if (suites.length === 0) throw new Error(`The suites are ${Object.keys(SUITES).join(", ")}.`);
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
  if (suites.some(([name]) => name !== "stacks")) console.log(HEADER);
  for (const [, suite] of suites) await Sandbox.run(suite);
});
