import type { AcmFacts } from "../../../lib/acm/facts";
import { messageOf } from "../../../stacks/config/errors";
import type { Advice } from "../../target";
import type { Finding, Kind } from "../kind";
import { hiddenEdit } from "./edits";
import { observeCertificates } from "./observe";
import type { RealCertificate } from "./observe";
import { recordedCertificates } from "./recorded";

function findingsOf(
  { arn, detail, records }: RealCertificate,
  facts: AcmFacts,
  { deploy, rotate }: Advice,
): Finding[] {
  if (!detail) return [{ problem: `had the certificate ${arn}, which is gone`, remedy: deploy }];
  const uncovered = facts.names.filter((name) => !detail.SubjectAlternativeNames?.includes(name));
  const broken = records.filter(({ asked, found }) => asked !== found);
  const unissued = {
    problem: `has the certificate ${arn}, which is ${detail.Status}`,
    remedy: `check its records, the zone's delegation and CAA, then ${rotate}`,
    awaited: detail.Status === "PENDING_VALIDATION",
  };
  return [
    ...uncovered.map((name) => ({
      problem: `has the certificate ${arn}, which does not cover ${name}`,
      remedy: deploy,
    })),
    ...broken.map(({ domain, name, asked, found }) => ({
      problem: `has a record for ${domain} that is ${found ? "wrong" : "missing"}, so renewal would fail`,
      remedy: facts.borrowed.includes(domain) ? `set the CNAME ${name} to ${asked}` : deploy,
    })),
    ...(detail.Status === "ISSUED" ? [] : [unissued]),
  ];
}

/** An ACM certificate, in each of its regions. */
export const acm: Kind<"acm", undefined, RealCertificate[]> = {
  revokes: true,

  recorded: (state) => recordedCertificates(state),

  observe: (...args) => observeCertificates(...args),

  compare({ facts }, certificates, advice) {
    if (certificates.length === 0)
      return [{ findings: [{ problem: "is not deployed", remedy: advice.deploy }] }];
    return certificates.map((real) => ({
      location: real.arn,
      issuedAt: real.detail?.NotBefore?.toISOString(),
      expiresAt: real.detail?.NotAfter?.toISOString(),
      findings: findingsOf(real, facts, advice),
    }));
  },

  step: () => ({ by: 1 }),

  hiddenEdit: (thing) => hiddenEdit(thing),

  usersOf({ location: arn = "", facts }, systems) {
    const [aws, identity] = systems.aws(facts.provider);
    return aws.usersOfCertificate(identity, arn);
  },

  // Terraform would start with the records, and a certificate that is still in use could then not renew.
  async deleteFirst({ location: arn = "", facts }, systems) {
    const [aws, identity] = systems.aws(facts.provider);
    await aws.deleteCertificate(identity, arn).catch((error: unknown) => {
      throw new Error(`${arn} was not deleted, so every DNS record stays: ${messageOf(error)}`);
    });
  },
};
