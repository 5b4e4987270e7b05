import { Aspects, TerraformStack, Testing } from "cdktf";
import { recordFindings } from "../../engine/inspect";
import { kindOf } from "../../engine/kinds";
import { DnsValidatedCertificate } from "../../lib";
import { rotatablesOf } from "../../lib/rotation/declare";
import { recordedStack } from "../support/recorded";

const siteWith = (edit) =>
  recordedStack("certificates", ({ certificates }) => Object.assign(certificates.site, edit)).thing(
    "site",
  );

test.each([
  [{ keyAlgorithm: "EC_prime256v1" }, "site gets another keyAlgorithm"],
  [{ export: true }, "site gets another export setting"],
  [{ tags: { team: "web" } }, "site gets other tags"],
  [{ regions: ["eu-west-1"] }, "site leaves us-east-1"],
  [{ regions: undefined }, "site is new in the provider's region"],
  [{ keyAlgorithm: "RSA_2048", export: false, tags: {}, version: 2 }, undefined],
  [{}, undefined],
])("the edit %j cannot hide in a rotation", (edit, said) => {
  const site = siteWith(edit);
  expect(kindOf(site).hiddenEdit(site)).toBe(said);
});

test("another primary name among the same names is an edit, and a finding", () => {
  const site = siteWith({ domain: "www.example.com", altNames: ["example.com"] });
  for (const { facts } of site.recorded) facts.names = site.facts.names;
  expect(recordFindings(site, { deploy: "DEPLOY" })).toMatchObject([
    { problem: expect.stringContaining("site gets another primary name"), remedy: "DEPLOY" },
  ]);
});

test("tags that an aspect sets are not held against the props", () => {
  const stack = new TerraformStack(Testing.app(), "own");
  const props = { domain: "example.com", zones: { "example.com": {} }, tags: { a: "b" } };
  new DnsValidatedCertificate(stack, "site", props);
  const tags = () => {
    Testing.synth(stack);
    return rotatablesOf(stack)[0].facts.tags;
  };
  expect(tags()).toEqual({ a: "b" });
  Aspects.of(stack).add({
    visit: (node) => void (node.tagsInput && (node.tags = { ...node.tagsInput, c: "d" })),
  });
  expect(tags()).toBeUndefined();
});

test("a certificate's users are asked for by its ARN", async () => {
  const site = siteWith({});
  const systems = { aws: () => [{ usersOfCertificate: async (_, arn) => [`user of ${arn}`] }, {}] };
  const [first] = site.recorded;
  expect(await kindOf(site).usersOf(first, systems)).toEqual([`user of ${first.location}`]);
});
