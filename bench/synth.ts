import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../sandbox/sandbox";
import { CHECKOUT, Workspace } from "../sandbox/workspace";
import { manyCertificates } from "./inputs";
import { medians, report } from "./measure";
import type { Work } from "./measure";

function synthOf(sandbox: Sandbox, config: string | object): Work {
  const workspace = new Workspace(sandbox);
  workspace.write(config);
  return () => workspace.keyturn(["synth"]);
}

export async function benchSynth(sandbox: Sandbox): Promise<void> {
  const { example, floor, certificates } = await medians(15, {
    certificates: synthOf(sandbox, manyCertificates(200, 10)),
    example: synthOf(sandbox, readFileSync(join(CHECKOUT, "keyturn.yaml"), "utf8")),
    floor: () => sandbox.exec("node", ["-e", 'require("cdktf")'], { cwd: CHECKOUT }),
  });
  report({
    job: "Synth of the example",
    seconds: example,
    baseline: '`require("cdktf")`',
    baselineSeconds: floor,
    goal: 1 / 2,
  });
  report({
    job: "Synth of 200 certificates of 10 names",
    seconds: certificates,
    baseline: "the example",
    baselineSeconds: example,
    goal: 1 / 10,
  });
}
