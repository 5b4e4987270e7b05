import * as engine from "../../engine";
import { ambientContext } from "../conduct";
import type { OutputOptions } from "../conduct";
import { printable, printJson } from "../terminal";

export type VerifyOptions = OutputOptions & engine.SurveyRequest;

export async function verify(stacks: string[], options: VerifyOptions): Promise<void> {
  const { ok, results } = await engine.verify(ambientContext(), { ...options, stacks });
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, results });
  const lines = results.map(({ stack, name, problem, remedy, notice }) =>
    problem
      ? `FAIL  ${stack} ${name}: ${problem}\n      To mend it, ${remedy}.`
      : `ok    ${stack} ${name}${notice ? `: ${notice}` : ""}`,
  );
  console.log(
    [
      ...lines.map(printable),
      `${results.filter((result) => result.ok).length} of ${results.length} checks hold.`,
    ].join("\n"),
  );
}
