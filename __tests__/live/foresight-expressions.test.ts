import fc from "fast-check";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformFolder } from "../../sandbox/terraform-folder";
import { data, expression, FAILS, IN_DOUBT, outcomeOf, written } from "../support/expressions";
import { useSandbox } from "../support/live";

const live = useSandbox();
const SAMPLES = { seed: Number(process.env.FORESIGHT_SEED ?? 1), numRuns: 1500 };
const encoded = (encoder) => data.map((value) => `${encoder}({"key" = ${written(value)}})`);

test.each([
  ["operators and functions", expression],
  ["jsonencode", encoded("jsonencode")],
  ["yamlencode", encoded("yamlencode")],
])("where the evaluator is sure, Terraform agrees: %s", async (_, sources) => {
  const sure = (await fc.sample(sources, SAMPLES))
    .map((source) => [source, outcomeOf(source)])
    .filter(([, outcome]) => outcome !== IN_DOUBT);
  expect(sure.length).toBeGreaterThan(SAMPLES.numRuns / 2);

  const terraform = new TerraformFolder(live.sandbox, live.sandbox.folder("expressions"));
  const value = sure.map(([source]) => `\${try(${source}, "${FAILS}")}`);
  writeFileSync(join(terraform.dir, "cdk.tf.json"), JSON.stringify({ output: { all: { value } } }));
  await terraform.apply();
  const { all } = await terraform.outputs();
  for (const [index, [source, outcome]] of sure.entries())
    expect([source, outcome]).toEqual([source, all[index]]);
});
