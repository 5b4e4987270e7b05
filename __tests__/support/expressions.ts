import fc from "fast-check";
import { evaluate } from "../../engine/foresight/expression";
import { doubt, unlessFailed } from "../../engine/foresight/values";
import { expr } from "../../lib/core/expression";
import { awkwardText } from "./awkward-text";

export const [FAILS, IN_DOUBT] = ["(fails)", "(in doubt)"];

/** A value as the constructs would write it. */
export const written = (value) => expr`${value}`.render({});

/** What the evaluator makes of an expression. */
export function outcomeOf(source, known = {}) {
  const scope = (name) => (name in known ? known[name] : doubt());
  try {
    const result = unlessFailed(() => evaluate(`\${${source}}`, scope));
    return result === undefined ? FAILS : result;
  } catch (error) {
    expect(error.message).toBe("only Terraform can tell");
    return IN_DOUBT;
  }
}

const longText = fc.string({
  unit: fc.constantFrom("word", " ", "  ", "é", '"', "a-much-longer-word", "😀", "\u00a0"),
  maxLength: 60,
  size: "max",
});

/** Data of the shapes that the constructs encode. */
export const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkwardText, longText, fc.integer({ min: 0 }), fc.boolean(), fc.constant(null)),
    fc.array(tie("data"), { maxLength: 3 }),
    fc.dictionary(awkwardText, tie("data"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

/** Fills each `_` of a form with an expression. */
const form = (text, ...parts) =>
  fc.tuple(...parts).map((filled) => text.replace(/_/g, () => filled.shift()));
const pick = (...choices) => fc.constantFrom(...choices);

/** Expressions that use every operator and pure function, now and then with an operand of the wrong type. */
export const { any: expression } = fc.letrec((tie) => {
  const any = tie("any");
  const mostly = (type) =>
    fc.oneof({ arbitrary: tie(type), weight: 9 }, { arbitrary: any, weight: 1 });
  const [text, number, flag, list, map] = ["text", "number", "flag", "list", "map"].map(mostly);
  const typed = (leaf, ...forms) =>
    fc.oneof({ maxDepth: 4, depthIdentifier: "all" }, leaf, ...forms);
  const times = pick('"2027-01-01T00:00:00Z"', '"2028-02-28T23:59:59Z"', '"2027-02-30T00:00:00Z"');
  return {
    any: fc.oneof(...["text", "number", "flag", "list", "map"].map(tie), pick("null")),
    text: typed(
      fc
        .oneof(pick("", "a", "b", "3", "007", "removed 2", "e\u0301", "ff"), awkwardText)
        .map(written),
      form('"<${_}>${_}"', text, number),
      form("(_ ? _ : _)", flag, text, fc.oneof(text, number)),
      form("try(_[_], _)", map, text, text),
      form("try(_[_], _)", list, number, text),
      form("trimprefix(_, _)", text, text),
      form("substr(_, _, _)", text, number, number),
      form("_(_)", pick("sha256", "base64encode"), text),
      form("_(_)", pick("jsonencode", "yamlencode"), any),
      form("timeadd(_, _)", times, pick('"1s"', '"86400s"', '"1h"')),
    ),
    number: typed(
      pick("0", "1", "2", "16"),
      form("_ _ _", number, pick("+", "-"), number),
      form("(_ ? _ : _)", flag, number, number),
      form("length(_)", fc.oneof(list, map, form("setsubtract(_, _)", list, list))),
      form("parseint(_, 16)", text),
      form("timecmp(_, _)", times, times),
    ),
    flag: typed(
      pick("true", "false"),
      form("!_", flag),
      form("_ _ _", flag, pick("&&", "||"), flag),
      form("_ _ _", number, pick("<", "<=", ">", ">="), number),
      form("(_ _ _)", any, pick("==", "!="), any),
      form("startswith(_, _)", text, text),
      form("contains(_, _)", list, text),
    ),
    list: typed(pick("[]", '["a", "b"]'), form("[_, _]", text, text)),
    map: typed(
      pick("{}", '{"a" = "1", "b" = "removed 2"}'),
      form('{(_) = _, "a" = _}', text, any, text),
      form("merge(_, _)", map, map),
      form("jsondecode(jsonencode(_))", map),
      form("{for k, v in _ : _ => _ if _}", map, pick("k", '"${k}!"', "v"), pick("v", "k"), flag),
    ),
  };
});
