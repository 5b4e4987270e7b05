import { readFileSync } from "node:fs";
import { join } from "node:path";
import { synthesizeConfig } from "../../stacks";
import { blocks, mistakes, synthStacks, tempFolder } from "../support/synth";

const config = (site, zone = {}) => ({
  name: "acme",
  zones: { "example.com": zone },
  certificates: { site: { domain: "example.com", regions: ["eu-west-1"], ...site } },
});
const synth = (...args) => synthStacks(config(...args)).certificates;

test("a certificate's identity is also its zone's, unless the zone has one", () => {
  const site = { profile: "prod", accountId: "012345678901" };
  const json = synth(site);
  expect(json.provider).toEqual({
    aws: [
      {
        alias: expect.any(String),
        profile: "prod",
        allowed_account_ids: ["012345678901"],
        region: "eu-west-1",
      },
    ],
  });
  expect(blocks(json, "aws_route53_record")[0].provider).toBe(`aws.${json.provider.aws[0].alias}`);

  const apart = synth(site, { roleArn: "arn:aws:iam::210987654321:role/dns" });
  const dns = apart.provider.aws.find((provider) => provider.assume_role);
  expect(blocks(apart, "aws_route53_record")[0].provider).toBe(`aws.${dns.alias}`);
});

test("with an external zone, the records are output at once, and the ARN on request", () => {
  const first = synth({}, { external: true });
  expect(Object.keys(first.resource)).toEqual(["aws_acm_certificate", "terraform_data"]);
  expect(first.output.external_records.value).toContain('"site"');
  expect(Object.keys(first.output)).toEqual(["external_records"]);
  expect(synth({ wait: true }, { external: true }).output.arns_site.value).toContain(
    "aws_acm_certificate_validation",
  );
});

test("a certificate that leaves the file is still checked for users, and its zone keeps a region", () => {
  const dir = tempFolder();
  const synthHere = (settings) => {
    const { outdir } = synthesizeConfig(settings, { dir });
    return JSON.parse(readFileSync(join(outdir, "stacks", "certificates", "cdk.tf.json"), "utf8"));
  };
  const settings = config({ profile: "a ${b}" }, { profile: "dns" });
  const before = synthHere(settings);
  const guard = blocks(before, "terraform_data").find(({ provisioner }) => provisioner);
  expect(guard.input).toEqual(['${"--profile=a \\u0024{b}"}']);
  expect(before["//"].keyturn.rotatables[0].resources.issuer).toContain(guard.address);

  const after = synthHere({ ...settings, certificates: {} });
  expect(after.removed).toEqual([
    { from: guard.address, lifecycle: { destroy: true }, provisioner: guard.provisioner },
  ]);
  expect(after.provider).toEqual(before.provider);
  expect(synthHere(settings)).toEqual(before);
});

test("mistakes have their line", () => {
  const roleArn = "arn:aws:iam::210987654321:role/a";
  expect(mistakes(config({ altNames: ["example.net"], roleArn, accountId: 123456789012 }))).toEqual(
    [
      expect.stringMatching(/^10: certificates.site.altNames\[0\]: "example.net" is in no zone/),
      expect.stringMatching(/^12: .* is not roleArn's account/),
    ],
  );
});
