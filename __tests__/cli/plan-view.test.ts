import { Parser } from "commonmark";
import fc from "fast-check";
import { planMarkdown, planText, terraformTexts } from "../../cli/plan-view";
import { SEED } from "../support/synth";

const effect = (type, name, rest) => ({ type, name, text: name + rest });
const on = (cluster, ...effects) => ({ stack: `${cluster}-access`, cluster, effects });

test("equal effects share a line, and the widest gain comes first", () => {
  const [rotation, admin] = [
    effect("rotate", "ci", " rotates 3 → 4"),
    effect("gain", "erin", ": +cluster-admin"),
  ];
  const reports = [
    on("dev", effect("gain", "bob", ": +view in shop"), rotation),
    on("test", rotation),
    on("prod", admin, rotation),
    on("staging", admin, rotation),
    on("quiet"),
    { stack: "certificates", effects: [effect("add", "site", " is added")] },
  ];
  expect(planText(reports)).toBe(`Gains:
  erin: +cluster-admin on prod, staging
  bob: +view in shop on dev

Added:
  site is added in certificates

Rotations:
  ci rotates 3 → 4 on 4 clusters

5 stacks would change: dev-access, test-access, prod-access, staging-access, certificates. 1 stack would stay the same.`);
});

test("a crowd shares a line, and every name and every cluster of a gain is kept", () => {
  const gains = [..."abcde"].map((name) => effect("gain", name, ": +view"));
  expect(planText([..."vwxyz"].map((cluster) => on(cluster, ...gains)))).toContain(
    "  a: +view on v, w, x, y, z\n    likewise 4 more: b, c, d, e\n",
  );
});

test.each([planText, planMarkdown])("a stack that was not planned is never quiet (%#)", (show) => {
  const reports = [
    { stack: "a-access", error: "no answer" },
    { stack: "b-access", plannedAfter: "b-cluster" },
  ];
  expect(show(reports)).toMatch(
    /a-access cannot be planned[^]*no answer[^]*b-access is planned once b-cluster exists/,
  );
  expect(show(reports)).not.toMatch(/No changes|the same/);
  expect(show([on("a"), on("b")])).toBe("No changes in 2 stacks.");
});

const PIECES = [
  "`",
  "```",
  "~~~",
  "\n",
  "\n\n",
  "\r",
  "\t",
  " ",
  "    ",
  "# ",
  "- ",
  "> ",
  "*",
  "\\",
  "<!--",
  "<b>",
  "[a](b)",
  "@a",
  "&amp;",
  "\u001b[2K",
  "\u009b",
  "\u202e",
  "\u2028",
  "x",
];
const hostile = fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 10 });
const reportsWith = (text, error) => [
  { stack: "a", cluster: "a", effects: [{ type: "gain", text }], terraform: error },
  { stack: "b", error },
];

test("other people's text cannot steer a terminal, or start a line of its own", async () => {
  const property = fc.property(hostile, hostile, (text, error) => {
    const reports = reportsWith(text, error);
    const shown = [planText(reports), ...terraformTexts(reports)].join("\n");
    expect(shown).not.toMatch(/[^\P{Cc}\n\t]|[\u202e\u2028]/u);
    expect(shown.split("\n")[2]).toBe("");
    expect(shown.match(/^\S+/gm)).toEqual(["Gains:", "Not", "1", "Terraform"]);
  });
  await fc.assert(property, { ...SEED, numRuns: 1000 });
});

/** What a Markdown text has outside its code. */
function outline(markdown) {
  const [walker, found] = [new Parser().parse(markdown).walker(), []];
  for (let step = walker.next(); step; step = walker.next()) {
    const { type, literal } = step.node;
    if (!["code", "code_block", "list", "item", "paragraph"].includes(type))
      found.push([type, literal]);
  }
  return found;
}

test("in Markdown, it stays inside code", async () => {
  const shown = (reports) => [planMarkdown(reports), ...terraformTexts(reports, true)].join("\n\n");
  const harmless = outline(shown(reportsWith("x", "x")));
  const property = fc.property(hostile, hostile, (text, error) => {
    expect(outline(shown(reportsWith(text, error)))).toEqual(harmless);
  });
  await fc.assert(property, { ...SEED, numRuns: 1000 });
});
