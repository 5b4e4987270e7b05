import Ajv from "ajv";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { jsonSchema } from "../../scripts/json-schema";
import { reference } from "../../scripts/reference";
import { keyturn } from "../support/cli";
import { docBlocks, PAGES } from "../support/docs";
import { peprDist } from "../support/pepr-dist";
import { synthStacks } from "../support/synth";

const fitsSchema = new Ajv({ strict: false }).compile(jsonSchema());
const example = { page: "keyturn.yaml", code: readFileSync("keyturn.yaml", "utf8") };

test.each([example, ...docBlocks("yaml")])(
  "a file in $page synthesizes, and fits the JSON Schema",
  ({ code }) => {
    expect(() => synthStacks(code.replace("./policy/dist", peprDist()))).not.toThrow();
    expect([fitsSchema(parse(code, { merge: true })), fitsSchema.errors]).toEqual([true, null]);
  },
);

test.each([{}, { name: "a", valut: {} }, { name: "a", clusters: { x: { eks: { name: "x" } } } }])(
  "the JSON Schema refuses %j",
  (config) => expect(fitsSchema(config)).toBe(false),
);

test("the reference is up to date (npm run docs), and describes every key", () => {
  expect(readFileSync("docs/reference.md", "utf8")).toBe(reference());
  expect(reference()).not.toContain("undefined");
});

test.each(PAGES)("the links of $page lead somewhere", ({ page, text }) => {
  const targets = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) =>
    join(dirname(page), path),
  );
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
});

test("every keyturn command in the docs has the flags that it is given", async () => {
  const uses = PAGES.flatMap(({ text }) => [
    ...text.matchAll(/(?:^|`|npx )keyturn (\w+)( [^`\n#]*)?/gm),
  ]).filter(([whole, , rest]) => whole.startsWith("`") || rest?.includes("--"));
  expect(uses.length).toBeGreaterThan(20);
  for (const name of new Set(uses.map((use) => use[1]))) {
    const all = uses.filter((use) => use[1] === name);
    const { stdout } = await keyturn(".", [name, "--help"]);
    expect(stdout).toContain(`Usage: keyturn ${name}`);
    for (const flag of all.flatMap(([, , rest]) => rest?.match(/--[\w-]+/g) ?? []))
      expect(stdout).toContain(flag);
  }
});
