import { TerraformLocal, TerraformVariable } from "cdktf";
import fc from "fast-check";
import { literal, toJson } from "../../../lib";
import { awkwardText } from "../../support/awkward-text";
import { SEED, synthJson } from "../../support/synth";

// live/expression.test.ts has Terraform evaluate what these write.
const rendered = (make) =>
  synthJson((stack) => {
    const token = new TerraformVariable(stack, "v", {}).stringValue;
    new TerraformLocal(stack, "out", make(token));
  }).locals.out;

test.each([
  ["plain $5 100% {text}", "plain $5 100% {text}"],
  ["${var.x}", '${"\\u0024{var.x}"}'],
  ['%{ "a\\b" }', '${"\\u0025{ \\"a\\\\b\\" }"}'],
])("literal(%p)", (text, expected) => {
  expect(rendered(() => literal(text))).toBe(expected);
});

test("a token stays a reference, even after a dollar sign", () => {
  expect(rendered((token) => literal(`a-${token}`))).toBe("a-${var.v}");
  expect(rendered((token) => literal(`$${token}`))).toBe('${"\\u0024${var.v}"}');
  expect(rendered((token) => toJson({ [`${token}:sub`]: [token, 1, null] }))).toBe(
    '${jsonencode({("${var.v}:sub") = [var.v, 1, null]})}',
  );
});

test("any text becomes one quoted string with no template in it", async () => {
  const texts = await fc.sample(awkwardText, SEED);
  rendered(() => texts.map(toJson)).forEach((code, index) => {
    const quoted = code.slice("${jsonencode(".length, -")}".length);
    expect(quoted).not.toMatch(/[$%]\{/);
    expect(JSON.parse(quoted)).toBe(texts[index]);
  });
});
