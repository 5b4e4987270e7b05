import { z } from "zod";
import { crossChecked, exactlyOne, flag, matching, text } from "../../lib/core/rules";
import { awsIdentityKeys, checkAwsIdentity } from "../config/aws-identity";
import { httpUrl } from "../config/shapes";

const s3 = z.strictObject({
  bucket: text().describe("The bucket"),
  region: text().describe("The bucket's region"),
  prefix: text(matching(/^[^/]+(\/[^/]+)*$/, 'is not a prefix; leave out "/" at each end'))
    .optional()
    .describe("Goes before <name>/<stack>.tfstate"),
  kmsKeyId: text().optional().describe("A KMS key's ARN; by default S3's own key encrypts"),
  endpoint: httpUrl.optional().describe("An S3-compatible store other than AWS"),
  ...awsIdentityKeys,
});

const http = z.strictObject({
  address: httpUrl.describe("Each state is at <address>/<name>--<stack>"),
  locking: z
    .enum(["standard", "gitlab"])
    .default("standard")
    .describe("LOCK and UNLOCK there, or POST and DELETE on its /lock"),
});

const hcp = z.strictObject({
  organization: text().describe("The organization; each workspace is <name>--<stack>"),
  hostname: text().default("app.terraform.io").describe("The host of a Terraform Enterprise"),
  project: text().optional().describe("The project for new workspaces"),
});

const BACKENDS = ["s3", "postgres", "http", "hcp"] as const;

export const stateSchema = crossChecked(
  z.strictObject({
    s3: crossChecked(s3, checkAwsIdentity).optional().describe("S3, encrypted, with a lock file"),
    postgres: z.strictObject({}).optional().describe("The database in PG_CONN_STR; write {}"),
    http: http.optional().describe("An HTTP state server"),
    hcp: hcp.optional().describe("HCP Terraform"),
    encryption: flag.default(false).describe("OpenTofu encrypts with TF_VAR_state_passphrase"),
  }),
  (state, report) => {
    if (BACKENDS.some((backend) => state[backend])) exactlyOne(state, [...BACKENDS], report);
    if (state.hcp && state.encryption) report(["encryption"], "cannot be used with hcp; remove it");
  },
);

export type StateSettings = z.output<typeof stateSchema>;
