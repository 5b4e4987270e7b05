import * as engine from "../../engine";
import { hasWork } from "../../engine/plan/lines";
import { ambientContext, interruptible } from "../conduct";
import { planMarkdown, planText, terraformTexts } from "../plan-view";
import { printJson } from "../terminal";

export interface PlanOptions {
  readonly against?: string;
  readonly check?: boolean;
  readonly full?: boolean;
  readonly terraform?: boolean;
  readonly json?: boolean;
  readonly markdown?: boolean;
}

export async function plan(stacks: string[], options: PlanOptions): Promise<void> {
  const { against: ref, check, full, json, markdown } = options;
  const planned = await (ref === undefined
    ? interruptible((context) => engine.plan(context, { stacks, full }))
    : engine.planAgainst(ambientContext(), { stacks, ref }));
  const reports = options.terraform ? planned : planned.map(({ terraform, ...report }) => report);

  const stacksWithWork = reports.filter(hasWork).map(({ stack }) => stack);
  const ok = !reports.some(({ error }) => error) && !(check && stacksWithWork.length > 0);
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, stacksWithWork, stacks: reports });
  const words = markdown ? planMarkdown(reports) : planText(reports);
  // In a terminal, what is printed last is seen first.
  const parts = terraformTexts(reports, markdown);
  console.log((markdown ? [words, ...parts] : [...parts, words]).join("\n\n"));
}
