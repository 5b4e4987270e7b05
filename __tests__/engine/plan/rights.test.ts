import fc from "fast-check";
import { rightsEffects } from "../../../engine/plan/rights";
import { SEED } from "../../support/synth";

const told = (before, after) => rightsEffects("erin", before, after).map(({ text }) => text);
const rule = (verbs, resources, more = {}) => ({
  rules: [{ apiGroups: [""], verbs, resources, ...more }],
});
const view = (namespaces) => ({ clusterRole: "view", namespaces });

test.each([
  [view(["a"]), view(["c", "a", "b"]), ["erin: +view in b, c"]],
  [view(["a", "b"]), view(["b", "a"]), []],
  [view(["a"]), view(), ["erin: +view"]],
  [view(), view(["a"]), ["erin: -view", "erin is left with view in a"]],
  [rule(["get"], ["pods"]), rule(["get"], ["pods", "secrets"]), ["erin: +{get: secrets}"]],
  [rule(["get"], ["pods"]), rule(["*"], ["pods"]), ["erin: +{*: pods}"]],
  [
    rule(["get"], ["secrets"], { resourceNames: ["*"] }),
    rule(["get"], ["secrets"]),
    ["erin: +{get: secrets}"],
  ],
  [view(["a"]), { clusterRole: "view in a" }, ['erin: +"view in a"', "erin: -view in a"]],
])("from %j to %j", (before, after, lines) => expect(told([before], [after])).toEqual(lines));

const some = (...words) => fc.subarray(words, { minLength: 1 });
const grants = fc.array(
  fc.record({
    namespaces: fc.option(some("a", "b"), { nil: undefined }),
    rules: fc.array(
      fc.record({
        apiGroups: some("", "*"),
        resources: some("pods", "secrets", "*"),
        verbs: some("get", "list", "*"),
        resourceNames: fc.option(some("x", "*"), { nil: undefined }),
      }),
      { minLength: 1, maxLength: 2 },
    ),
  }),
  { maxLength: 2 },
);

const REQUESTS = [
  ["a", "b", "c"],
  ["", "apps"],
  ["pods", "secrets", "nodes"],
  ["get", "list", "delete"],
  ["x", "*", "y"],
].reduce(
  (all, choices) => all.flatMap((request) => choices.map((choice) => [...request, choice])),
  [[]],
);

/** As the API server decides. */
function allows(given, [namespace, group, resource, verb, name]) {
  const has = (list, word) => list.includes("*") || list.includes(word);
  return given
    .filter(({ namespaces }) => namespaces?.includes(namespace) ?? true)
    .flatMap(({ rules }) => rules)
    .some(
      (each) =>
        has(each.apiGroups, group) &&
        has(each.resources, resource) &&
        has(each.verbs, verb) &&
        (each.resourceNames?.includes(name) ?? true),
    );
}

test("whenever a request is newly allowed, there is a gain", async () => {
  const property = fc.property(grants, grants, (before, after) => {
    fc.pre(REQUESTS.some((request) => allows(after, request) && !allows(before, request)));
    expect(rightsEffects("erin", before, after)[0].type).toBe("gain");
    expect(told(after, after)).toEqual([]);
  });
  await fc.assert(property, { ...SEED, numRuns: 2000 });
});
