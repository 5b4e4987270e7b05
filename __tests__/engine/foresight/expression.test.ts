import fc from "fast-check";
import { parse } from "yaml";
import { evaluate } from "../../../engine/foresight/expression";
import { doubt, ifCertain, Partly } from "../../../engine/foresight/values";
import { literals } from "../../../lib/core/expression";
import { awkwardText } from "../../support/awkward-text";
import { data, expression, FAILS, IN_DOUBT, outcomeOf, written } from "../../support/expressions";
import { SEED, synthJson } from "../../support/synth";
import { TerraformLocal } from "cdktf";

const KNOWN = {
  "local.lines": { alice: "3", bob: "removed 2" },
  "data.a.b": new Partly({ data: null, metadata: [new Partly({ uid: "u-1" })] }),
};

test.each([
  ["1 + 2 - 4", -1],
  ["1 < 2 == true && !false || false", true],
  ['"3" + 1', 4],
  ['"3" == 3', false],
  ['true ? "a" : 1', "a"],
  ['"v${1 + 1}-${true}"', "v2-true"],
  ['"${[1]}"', [1]],
  ['"\\u0024{x} \\"\\n"', '${x} "\n'],
  ['"e\u0301"', "é"],
  ["data.a.b.metadata[0].uid", "u-1"],
  ['try(data.a.b.data["x"], local.lines.carol, "none")', "none"],
  ['{for k, v in local.lines : k => trimprefix(v, "removed ") if k != "alice"}', { bob: "2" }],
  ['true ? "" : substr(uuid(), 0, 0)', ""],
  ['timeadd("2028-02-28T23:59:59Z", "1s")', "2028-02-29T00:00:00Z"],
  ['jsonencode({"b" = "<&>", "a" = [1, null]})', '{"a":[1,null],"b":"\\u003c\\u0026\\u003e"}'],
  ['yamlencode({"b" = [{"c" = 1}], "a" = {}})', '"a": {}\n"b":\n- "c": 1\n'],
  ["local.lines.carol", FAILS],
  ['file("/no/such/file")', FAILS],
])("%s is %j", (source, outcome) => expect(outcomeOf(source, KNOWN)).toEqual(outcome));

test.each([
  ["an unknown function", 'upper("a")'],
  ["another number of arguments", "merge({}, {}, {})"],
  ["an unknown operator", "2 * 3"],
  ["a fraction", "1.5"],
  ["a number too large to be exact", "9007199254740993"],
  ["a directive", '"%{ if true }a%{ endif }"'],
  ["an attribute that was not read, even in try", 'try(data.a.b.id, "")'],
  ["an address that may change, even in try", 'try(a.b.id, "")'],
  ["a comparison of collections", "[] == []"],
  ["branches of two types", 'true ? 1 : "a"'],
  ["a value known only at apply", '"a${uuid()}"'],
  ["a path that starts in Terraform's folder", 'fileexists("a")'],
  ["a loop that makes one key twice", '{for k, v in local.lines : "a" => v}'],
  ["a faulty filter with nothing to filter", "{for k, v in {} : k => v if []}"],
  ["endless nesting", "(".repeat(100_000)],
])("%s is in doubt", (_, source) => expect(outcomeOf(source, KNOWN)).toBe(IN_DOUBT));

test("data comes back as the constructs wrote it", () =>
  fc.assert(
    fc.property(data, (value) => expect(outcomeOf(written(value))).toEqual(value)),
    SEED,
  ));

test("text comes back from a synthesized argument", async () => {
  const pairs = await fc.sample(fc.tuple(awkwardText, awkwardText), SEED);
  const value = pairs.map(([a, b]) => ({ [`k${a}`]: b }));
  const { locals } = synthJson((scope) => new TerraformLocal(scope, "all", literals(value)));
  expect(evaluate(locals.all, doubt)).toEqual(value);
});

test("encoded data decodes to itself", () =>
  fc.assert(
    fc.property(data, (value) => {
      expect(JSON.parse(outcomeOf(`jsonencode(${written(value)})`))).toEqual(value);
      const yaml = outcomeOf(`yamlencode([${written(value)}])`);
      fc.pre(yaml !== IN_DOUBT);
      expect(parse(yaml)).toEqual([value]);
    }),
    SEED,
  ));

test("a damaged expression gives a value or a doubt, and never another error", () =>
  fc.assert(
    fc.property(expression, fc.nat(), fc.nat(3), awkwardText, (source, place, cut, insert) => {
      const at = place % source.length;
      const damaged = `\${${source.slice(0, at)}${insert}${source.slice(at + cut)}}`;
      expect(() => ifCertain(() => evaluate(damaged, doubt))).not.toThrow();
    }),
    { ...SEED, numRuns: 1000 },
  ));
