import fc from "fast-check";
import { parse, stringify } from "yaml";
import { YamlFile } from "../../../stacks/config/yaml-file";
import { without, withVersions } from "../../../stacks/edit/edits";
import { SEED } from "../../support/synth";

const raise = (text, path) =>
  withVersions(new YamlFile(text, "file"), [{ path: [...path.split("."), "version"], to: 7 }]).text;
const drop = (text, path) => without(new YamlFile(text, "file"), path.split(".")).text;

describe("setting a version", () => {
  test.each([
    ["a number", "a:  { version:   3 } # note\n", "a:  { version:   7 } # note\n"],
    ["a quoted one", "a:\n  version: '3'\n", "a:\n  version: '7'\n"],
    ["none, in a flow map", "a: {x: [1]}", "a: {x: [1], version: 7}"],
    ["none, in an empty map", "a: {}\n", "a: { version: 7 }\n"],
    [
      "none, after a list and comments",
      "a:\n    x:\n    - 1 # one\n\n# about b\nb: 2\n",
      "a:\n    x:\n    - 1 # one\n    version: 7\n\n# about b\nb: 2\n",
    ],
    [
      "none, after a block of text",
      "a:\n  x: |\n    text\nb: 2",
      "a:\n  x: |\n    text\n  version: 7\nb: 2",
    ],
    [
      "CRLF and a byte-order mark",
      "\ufeffa:\r\n  x: 1\r\n",
      "\ufeffa:\r\n  x: 1\r\n  version: 7\r\n",
    ],
    [
      "JSON",
      '{\n\t"a": {\n\t\t"x": 1\n\t}\n}',
      '{\n\t"a": {\n\t\t"x": 1,\n\t\t"version": 7\n\t}\n}',
    ],
    [
      "an alias",
      "b: &u { x: 1 }\na: *u # same\n",
      "b: &u { x: 1 }\na: { <<: *u, version: 7 } # same\n",
    ],
    [
      "a merge",
      "b: &u { version: 2 }\na:\n  <<: *u\n",
      "b: &u { version: 2 }\na:\n  <<: *u\n  version: 7\n",
    ],
    [
      "the anchor that others use",
      "a: &u { x: 1 }\nb: *u\nc: { <<: *u }\n",
      "a: &u { x: 1, version: 7 }\nb: { <<: *u, version: 1 }\nc: { <<: *u, version: 1 }\n",
    ],
    [
      "a shared number",
      "a: { version: &v 2 }\nb: { version: *v }",
      "a: { version: &v 7 }\nb: { version: 2 }",
    ],
  ])("%s", (_, before, after) => {
    expect(raise(before, "a")).toBe(after);
  });

  test("changes one user, however the file shares its parts", () => {
    const user = fc.record(
      { role: fc.constant("edit"), version: fc.nat(5) },
      { requiredKeys: ["role"] },
    );
    const picks = (pool) => fc.array(fc.nat(pool - 1), { minLength: 3, maxLength: 3 });
    const layout = fc.record({
      collectionStyle: fc.constantFrom("any", "flow"),
      indent: fc.constantFrom(2, 4),
    });
    const versions = (text) =>
      Object.values(parse(text, { merge: true })).map((team) =>
        Object.values(team).map((u) => u.version ?? 1),
      );
    fc.assert(
      fc.property(
        fc.tuple(user, user),
        fc.tuple(picks(2), picks(2)),
        picks(2),
        layout,
        fc.nat(2),
        fc.nat(2),
        (users, members, teams, style, t, u) => {
          // The writer turns each object that occurs twice into an anchor and aliases.
          const made = members.map((all) =>
            Object.fromEntries(all.map((n, i) => [`u${i}`, users[n]])),
          );
          const text = stringify(
            Object.fromEntries(teams.map((n, i) => [`t${i}`, made[n]])),
            style,
          );
          const expected = versions(text);
          expected[t][u] = 7;
          const after = parse(raise(text, `t${t}.u${u}`), { merge: true });
          const actual = expected.map((team, i) =>
            team.map((_, j) => after[`t${i}`][`u${j}`].version ?? 1),
          );
          expect(actual).toEqual(expected);
        },
      ),
      SEED,
    );
  });
});

describe("taking a key out", () => {
  test.each([
    [
      "a block",
      "c:\n  a: # mine\n    x: [1]\n\n  # about b\n  b: 2\n",
      "c:\n\n  # about b\n  b: 2\n",
    ],
    [
      "the last one, with CRLF",
      "c: # all\r\n  a:\r\n    x: 1\r\nd: 1\r\n",
      "c: {} # all\r\nd: 1\r\n",
    ],
    ["the first in a flow map", "c: { a: 1, b: 2 }", "c: { b: 2 }"],
    ["the last in JSON", '{"c": {\n "b": 2,\n "a": {}\n}}', '{"c": {\n "b": 2\n}}'],
    ["one that is gone", "c: { b: 2 }", "c: { b: 2 }"],
  ])("%s", (_, before, after) => {
    expect(drop(before, "c.a")).toBe(after);
  });

  test.each(["c:\n  a: &x 1\n  b: *x\n", "c: &x { a: 1, b: 2 }\nd: *x", "d: &x { a: 1 }\nc: *x"])(
    "refuses when that would change something else: %j",
    (text) => expect(() => drop(text, "c.a")).toThrow("shares an anchor"),
  );
});
