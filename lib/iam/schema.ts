import { z } from "zod";
import { eksClusterName, region } from "../aws/shapes";
import { crossChecked, flag, matching, text, textMap } from "../core/rules";
import type { Report } from "../core/validation";
import { dnsSubdomain, namespaceName } from "../kubernetes/names";

const policyArn = text(
  matching(/^arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/\S+$/, "is not a policy; give its ARN"),
);

export const roleOptionKeys = {
  identity: z.enum(["irsa", "pod-identity"]).default("irsa").describe("How pods get the role"),
  createOidcProvider: flag
    .default(false)
    .describe("For IRSA: create the IAM OIDC provider, rather than look it up"),
  rolePath: text(matching(/^\/([!-~]{1,510}\/)?$/, 'is not an IAM path; start and end it with "/"'))
    .default("/")
    .describe("The role's path"),
  permissionsBoundary: policyArn.optional().describe("The role's permissions boundary"),
  tags: textMap.optional().describe("Tags of the IAM resources"),
};

export const eksClusterKeys = {
  clusterName: eksClusterName,
  region: region.optional(),
  roleNamePrefix: text(
    matching(/^[\w+=,.@-]+$/, "cannot start a role's name; use letters, digits and _+=,.@-"),
  ).optional(),
};

export type RoleOptionSettings = z.output<z.ZodObject<typeof roleOptionKeys>>;

export function checkRoleOptions(options: RoleOptionSettings, report: Report): void {
  if (options.createOidcProvider && options.identity === "pod-identity") {
    report(["createOidcProvider"], "has no use with pod-identity; remove it");
  }
}

export const serviceAccountRoleSchema = crossChecked(
  z.strictObject({
    ...roleOptionKeys,
    ...eksClusterKeys,
    namespace: namespaceName,
    serviceAccountName: text(dnsSubdomain()),
    policyArns: z.record(z.string(), policyArn).default({}),
  }),
  checkRoleOptions,
);
