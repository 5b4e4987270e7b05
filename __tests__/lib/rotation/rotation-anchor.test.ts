import { TerraformStack, TerraformVariable, Testing } from "cdktf";
import fc from "fast-check";
import childProcess from "node:child_process";
import { RotationAnchor } from "../../../lib";
import { PlainResource } from "../../../lib/core/plain-resource";
import { SEED, synthJson, tempFolder } from "../../support/synth";

const guarded = (scope, lifecycle) =>
  new PlainResource(scope, "key", "terraform_data", {}, { lifecycle });
const newStack = () => new TerraformStack(Testing.app({ outdir: tempFolder() }), "stack");

test("snapshot", () => {
  const json = Testing.synthScope((stack) => {
    const version = new TerraformVariable(stack, "generation", { type: "number" });
    const anchor = new RotationAnchor(stack, "anchor", { version });
    anchor.guard(new PlainResource(stack, "key", "terraform_data", { input: anchor.suffix }));
  });
  expect(json).toMatchSnapshot();
});

test("guard adds one bare address, and keeps the other lifecycle settings", () => {
  const lifecycle = { ignoreChanges: ["input"], replaceTriggeredBy: ["other.thing"] };
  const json = synthJson((stack) => {
    const key = guarded(stack, lifecycle);
    new RotationAnchor(stack, "anchor", { version: 1 }).guard(key, key);
  });
  expect(json.resource.terraform_data.key.lifecycle).toEqual({
    ignore_changes: ["input"],
    replace_triggered_by: ["other.thing", "terraform_data.anchor"],
  });
  expect(lifecycle.replaceTriggeredBy).toEqual(["other.thing"]);
});

test("a resource of another stack is refused", () => {
  const anchor = new RotationAnchor(newStack(), "anchor", { version: 1 });
  expect(() => anchor.guard(guarded(newStack()))).toThrow("in another stack");
});

test("synth starts no process", () => {
  const spies = ["execSync", "spawnSync", "spawn"].map((name) => jest.spyOn(childProcess, name));
  const stack = newStack();
  new RotationAnchor(stack, "anchor", { version: 1 });
  stack.node.root.synth();
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test("suffixes are short, name-safe, and differ between versions", async () => {
  const stack = newStack();
  const versions = await fc.sample(fc.oneof(fc.string(), fc.integer(), fc.nat(20)), SEED);
  const suffixes = versions.map(
    (version, i) => new RotationAnchor(stack, `a${i}`, { version }).suffix,
  );
  for (const suffix of suffixes) expect(suffix).toMatch(/^[a-z][a-z0-9]{1,10}$/);
  expect(new Set(suffixes).size).toBe(new Set(versions.map(String)).size);
  expect(new RotationAnchor(stack, "three", { version: 3 }).suffix).toBe("v3");
});
