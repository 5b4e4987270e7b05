import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformLocal, Testing } from "cdktf";
import fc from "fast-check";
import { domainToUnicode } from "node:url";
import { DnsValidatedCertificate } from "../../../lib";
import { certificateNameRule, cleanName } from "../../../lib/acm/domain-names";
import { blocks, SEED, synthJson } from "../../support/synth";

const base = { domain: "example.com", zones: { "example.com": { id: "Z1" } } };
const build =
  (...all) =>
  (stack) =>
    all.forEach((props, index) => {
      const made = new DnsValidatedCertificate(stack, `site${index}`, { ...base, ...props });
      new TerraformLocal(stack, `out${index}`, { arn: made.arn, records: made.externalRecords });
    });
const synth = (...all) => synthJson(build(...all));
const records = (json) => blocks(json, "aws_route53_record");

test("snapshot: a name and its wildcard in two regions", () => {
  const props = { altNames: ["*.example.com"], regions: ["us-east-1", "eu-west-1"] };
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("snapshot: an external zone, without waiting", () => {
  const props = { zones: { "example.com": { external: true } }, wait: false, export: true };
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("the ARN comes through the validation, which waits for every record", () => {
  const json = synth({ altNames: ["www.example.com"], validationTimeout: "10m" });
  const [validation] = blocks(json, "aws_acm_certificate_validation");
  expect(json.locals.out0.arn).toBe(`\${${validation.address}.certificate_arn}`);
  expect(validation.depends_on).toEqual(records(json).map(({ address }) => address));
  expect(validation.timeouts).toEqual({ create: "600s" });
});

test("certificates share a record, which takes the lowest TTL and overwrites nothing", () => {
  const [record, ...others] = records(
    synth({ ttl: 600 }, { domain: "*.example.com", ttl: 60 }, {}),
  );
  expect(others).toEqual([]);
  expect(record).toMatchObject({
    address: "aws_route53_record.dns_validation_example_com",
    ttl: 60,
  });
  expect(record).not.toHaveProperty("allow_overwrite");
});

test("each name goes to its most specific zone, with that zone's provider", () => {
  const json = synthJson((stack) => {
    const provider = new AwsProvider(stack, "dns", { alias: "dns" });
    const zones = { "Example.com.": { id: "Z1" }, "dev.example.com": { id: "Z2", provider } };
    build({ zones, altNames: ["*.dev.example.com", "notdev.example.com"] })(stack);
  });
  expect(records(json).map((record) => [record.zone_id, record.provider])).toEqual([
    ["Z2", "aws.dns"],
    ["Z1", undefined],
    ["Z1", undefined],
  ]);
});

test("the key algorithm is passed on", () => {
  const [certificate] = blocks(synth({ keyAlgorithm: "EC_secp384r1" }), "aws_acm_certificate");
  expect(certificate.key_algorithm).toBe("EC_secp384r1");
});

test("names as people type them give the same output as clean ones", async () => {
  const clean = ["example.com", "*.example.com", "xn--bcher-kva.example.com", "a-b.example.com"];
  const unicode = (name) => domainToUnicode(name);
  const ways = [(name) => ` ${name}.`, (name) => name.toUpperCase(), unicode, (name) => name];
  const typed = (name) => fc.subarray(ways).map((all) => all.reduceRight((n, way) => way(n), name));
  const names = fc.tuple(...[...clean, ...clean].map(typed));
  const expected = synth({ altNames: clean });
  await fc.assert(
    fc.property(
      typed(clean[0]),
      names.chain((all) => fc.shuffledSubarray(all, { minLength: 8 })),
      (domain, altNames) => {
        expect(synth({ domain, altNames })).toEqual(expected);
      },
    ),
    { ...SEED, numRuns: 40 },
  );
});

test("whatever is accepted matches ACM's pattern for a name", async () => {
  const unit = fc.constantFrom(
    "a",
    "Z",
    "1",
    "-",
    ".",
    "*",
    "_",
    "é",
    "。",
    "/",
    "%41",
    " ",
    "xn--",
  );
  const names = await fc.sample(fc.string({ unit, maxLength: 5 }), { ...SEED, numRuns: 2000 });
  const accepted = names.map((name) => `${name}.com`).filter((name) => !certificateNameRule(name));
  expect(accepted.length).toBeGreaterThan(100);
  for (const name of accepted) {
    expect(name).not.toMatch(/[/%_]/);
    expect(cleanName(name)).toMatch(/^(\*\.)?([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+com$/);
  }
});

const tenMore = Array.from({ length: 10 }, (_, i) => `n${i}.example.com`);

test.each([
  [{ altNames: ["example.net"] }, '"example.net" is in no zone'],
  [{ altNames: ["notexample.com"] }, "is in no zone"],
  [{ domain: `${"a".repeat(60)}.example.com` }, "move it to altNames"],
  [{ altNames: [`${"a".repeat(64)}.example.com`] }, "label over 63"],
  [{ altNames: [`${"abcdefghi.".repeat(21)}example.com`] }, "too long for a validation record"],
  [{ altNames: ["a.*.example.com"] }, 'misplaced "*"'],
  [{ altNames: ["*.*.example.com"] }, 'misplaced "*"'],
  [{ altNames: ["a_b.example.com"] }, "is not a domain name"],
  [{ altNames: ["https://bücher.example.com/"] }, "is not a domain name"],
  [{ altNames: ["ab--c.example.com"] }, "only valid Punycode"],
  [{ domain: "*.com" }, "is not a full domain name"],
  [{ domain: "10.0.0.10" }, "is not a full domain name"],
  [{ domain: "my.s3.amazonaws.com" }, "belongs to Amazon"],
  [{ altNames: tenMore }, "makes 11 names, and the limit is 10"],
  [{ existingRecords: ["www.example.com"] }, "is not a name of the certificate"],
  [{ zones: { "example.com": {}, "EXAMPLE.com.": {} } }, "is example.com again"],
])("refuses %j", (props, message) => {
  expect(() => synth(props)).toThrow(message);
});

test("the limit on names can be raised", () => {
  expect(records(synth({ altNames: tenMore, maxNames: 11 }))).toHaveLength(11);
});

test("two certificates may not put one name in two zones", () => {
  expect(() => synth({}, { zones: { "example.com": { id: "Z2" } } })).toThrow("different zones");
});
