import { Fn, Lazy, TerraformLocal, TerraformOutput, TerraformVariable, Token } from "cdktf";
import fc from "fast-check";
import { parse } from "yaml";
import { literal, RotationAnchor, toJson, toYaml } from "../../lib";
import { literals } from "../../lib/core/expression";
import { PlainResource } from "../../lib/core/plain-resource";
import { awkwardText } from "../support/awkward-text";
import { applyAndSettle, ownApp, useSandbox } from "../support/live";

const live = useSandbox();
const PEM = '-----BEGIN "X"-----\n\\n ${y}\n';

test("text and tokens come out of Terraform as they went in", async () => {
  const samples = await fc.sample(fc.tuple(awkwardText, awkwardText), { seed: 7, numRuns: 400 });
  const shape = ([a, b], token) => ({ [`k${a}`]: [b, `${a}${token}${b}`], [`${token}${b}`]: a });
  const terraform = ownApp(live.sandbox)((stack) => {
    const token = new TerraformVariable(stack, "pem", { default: PEM }).stringValue;
    const all = samples.map((sample) => shape(sample, token));
    const output = (name, value) => stack.addOverride(`output.${name}.value`, value);
    output("json", all.map(toJson));
    output("yaml", all.map(toYaml));
    output("yamlDecoded", all.map(toYaml).map(Fn.yamldecode));
    output("plain", literals(all));
    output(
      "nested",
      samples.map(([a]) => Fn.base64encode(toJson({ inner: toJson(a) }))),
    );
  });
  await applyAndSettle(terraform);
  const { json, yaml, yamlDecoded, plain, nested } = await terraform.outputs();

  const expected = samples.map((sample) => shape(sample, PEM));
  expect(json.map((text) => JSON.parse(text))).toEqual(expected);
  expect(plain).toEqual(expected);
  expect(yamlDecoded).toEqual(expected);
  // Terraform writes YAML 1.1, as kubectl reads it. Only there is U+2028 a line break.
  const portable = (_, index) => !samples[index].join().includes("\u2028");
  expect(yaml.filter(portable).map((text) => parse(text))).toEqual(expected.filter(portable));
  const unwrap = (text) => JSON.parse(JSON.parse(Buffer.from(text, "base64").toString()).inner);
  expect(nested.map(unwrap)).toEqual(samples.map(([a]) => a));
});

test("tokens of every type keep their type", async () => {
  const terraform = ownApp(live.sandbox)((stack) => {
    const local = (id, value) => new TerraformLocal(stack, id, value);
    const number = local("number", 3).asNumber;
    const value = toJson({
      number,
      inText: `port ${number}`,
      list: local("list", ["a", "b"]).asList,
      numbers: Token.asNumberList(local("numbers", [1, 2]).expression),
      map: local("map", { a: "b" }).asStringMap,
      flag: local("flag", true).asBoolean,
      lazy: Lazy.stringValue({ produce: () => 'say "hi"\\' }),
      call: Fn.upper(literal("a${b}")),
      nothing: null,
    });
    new TerraformOutput(stack, "value", { value });
  });
  await terraform.apply();
  expect(JSON.parse((await terraform.outputs()).value)).toEqual({
    number: 3,
    inText: "port 3",
    list: ["a", "b"],
    numbers: [1, 2],
    map: { a: "b" },
    flag: true,
    lazy: 'say "hi"\\',
    call: "A${B}",
    nothing: null,
  });
});

describe("RotationAnchor", () => {
  const build = (version) => (stack) => {
    const variable = new TerraformVariable(stack, "generation", { default: "3" });
    const anchor = new RotationAnchor(stack, "anchor", { version: version ?? variable });
    const triggered = new PlainResource(stack, "triggered", "terraform_data", {});
    const named = new PlainResource(stack, "named", "terraform_data", {
      triggers_replace: anchor.suffix,
    });
    anchor.guard(triggered, named);
  };
  const replaced = async (terraform, args = []) =>
    (await terraform.changes(args)).map(({ address }) => address.split(".")[1]).sort();

  test("replaces what it guards, and the suffix survives a targeted apply", async () => {
    const synth = ownApp(live.sandbox);
    await applyAndSettle(synth(build(1)));
    const terraform = synth(build(2));
    expect(await replaced(terraform)).toEqual(["anchor", "named", "triggered"]);
    await terraform.apply(["-target=terraform_data.anchor"]);
    expect(await replaced(terraform)).toEqual(["named"]);
  });

  test.each([3, "2027-01 é ${x}"])("a variable is the same version as the value %p", async (v) => {
    const synth = ownApp(live.sandbox);
    await applyAndSettle(synth(build(v)));
    const terraform = synth(build());
    expect(await replaced(terraform, [`-var=generation=${v}`])).toEqual([]);
    expect(await replaced(terraform, ["-var=generation=4"])).toHaveLength(3);
  });
});
