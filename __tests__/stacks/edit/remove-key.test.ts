import { YamlFile } from "../../../stacks/config/yaml-file";
import { without } from "../../../stacks/edit/remove-key";

const drop = (text, path) => without(new YamlFile(text, "file"), path.split(".")).text;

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
