import { z } from "zod";
import { isToken } from "../core/expression";
import {
  crossChecked,
  duration,
  exactlyOne,
  flag,
  knownAtSynth,
  listOf,
  matching,
  named,
  text,
  version,
} from "../core/rules";
import type { Report } from "../core/validation";
import { dnsLabel, dnsSubdomain, namespaceName, roleName } from "../kubernetes/names";
import { policyRule } from "../kubernetes/rbac";
import { caData } from "../tls/schema";
import { accessNamespace, ADMIN, adoptedSecretOf, overlapOf } from "./layout";

const SEGMENT = "(?!\\.(?:/|$))(?![^/]*\\.\\.)[\\p{L}\\p{N}_.@:=~-]+";
const SEGMENT_REMEDY = 'use letters, digits and any of _ . @ : = ~ -, without ".."';

/** Leaves room for the version in an overlapping account's name. */
const usernameRule = dnsSubdomain(240);

export const projectName = text(dnsLabel(63 - accessNamespace("").length));

export const pathSegment = text(
  matching(
    new RegExp(`^${SEGMENT}$`, "u"),
    `cannot be one segment of a Vault path; ${SEGMENT_REMEDY} or "/"`,
  ),
);

export const vaultMount = z
  .preprocess(
    (value) => (typeof value === "string" ? value.replace(/^\/|\/$/g, "") : value),
    text(
      matching(
        new RegExp(`^${SEGMENT}(?:/${SEGMENT})*$`, "u"),
        `is not a Vault mount; ${SEGMENT_REMEDY}`,
      ),
    ),
  )
  .default("secret");

export const serverUrl = text(
  matching(/^https:\/\/[^\s/]\S*$/, "is not an API server's URL; start it with https://"),
);

const accountKeys = {
  version: version.describe("Raise it to rotate the token"),
  contextName: text().optional().describe("The context's name in the kubeconfig"),
  adoptSecret: text(dnsSubdomain())
    .optional()
    .describe("The token Secret of an existing account, kept for version 1"),
};

const user = crossChecked(
  z.strictObject({
    clusterRole: roleName.optional().describe("An existing ClusterRole; or give rules"),
    rules: listOf(policyRule).optional().describe("Rules for a role of the user's own"),
    namespaces: knownAtSynth(listOf(namespaceName))
      .optional()
      .describe("Where the role holds; or give clusterWide"),
    clusterWide: flag.optional().describe("The role holds everywhere"),
    rotation: z
      .enum(["revoke", "overlap"])
      .default("revoke")
      .describe("With overlap, the old token works until the next raise"),
    expiresAfter: duration("10m")
      .optional()
      .describe("The token's life, such as 30d; it then rests only in Vault"),
    ...accountKeys,
  }),
  (value, report) => {
    exactlyOne(value, ["clusterRole", "rules"], report);
    exactlyOne(value, ["namespaces", "clusterWide"], report);
    if (adoptedSecretOf(value) && (value.rotation === "overlap" || value.expiresAfter)) {
      report(
        ["adoptSecret"],
        "cannot keep its token with overlap or expiresAfter; add those later",
      );
    }
    if (value.rotation === "overlap" && isToken(value.version)) {
      report(["version"], "must be known at synth for rotation: overlap; give a plain number");
    }
  },
);

/** The keys that the construct and the file share. */
export const accessKeys = {
  cloudAccount: pathSegment.describe("Second segment of the Vault path"),
  requesterId: pathSegment.describe("Third segment of the Vault path"),
  createNamespaces: z
    .array(knownAtSynth(namespaceName))
    .default([])
    .describe("Namespaces to create where they are missing"),
  deleteNamespaces: flag
    .default(false)
    .describe("Delete a created namespace when it leaves the list, and on destroy"),
  admin: z
    .strictObject({
      username: text(usernameRule).default(ADMIN).describe("The account's name"),
      ...accountKeys,
    })
    .optional()
    .describe("A cluster-admin management account"),
  users: named(usernameRule, user).default({}).describe("The users, by name"),
};

export type AccessSettings = z.output<z.ZodObject<typeof accessKeys>>;

/** Refuses what would collide in Kubernetes or Vault, now or after any later rotation. */
export function checkAccess(access: AccessSettings, name: string, report: Report): void {
  const { users, admin } = access;
  const checkAccount = (username: string, path: string[]): void => {
    const owner = overlapOf(username)?.owner;
    if (username === "default") {
      report(path, '"default" is the account that Kubernetes makes itself; choose another name');
    } else if (owner !== undefined && users[owner]?.rotation === "overlap") {
      report(path, `"${username}" is an account of the overlapping user "${owner}"; rename one`);
    }
  };
  const checkNamespaces = (namespaces: string[] | undefined, path: string[]): void => {
    const index = namespaces?.indexOf(accessNamespace(name)) ?? -1;
    if (index < 0) return;
    report(
      [...path, index],
      `"${accessNamespace(name)}" is the access namespace, which holds everyone's tokens; remove it`,
    );
  };

  if (admin) checkAccount(admin.username, ["admin", "username"]);
  checkNamespaces(access.createNamespaces, ["createNamespaces"]);
  for (const [username, user] of Object.entries(users)) {
    if (username === ADMIN || username === admin?.username) {
      report(["users", username], `"${username}" is kept for the management account; rename it`);
    }
    checkAccount(username, ["users", username]);
    checkNamespaces(user?.namespaces, ["users", username, "namespaces"]);
  }
}

export const scopedAccessSchema = crossChecked(
  z.strictObject({
    name: projectName,
    server: serverUrl,
    caData,
    mount: vaultMount,
    provider: pathSegment.default("kubernetes"),
    ...accessKeys,
  }),
  (value, report) => checkAccess(value, value.name, report),
);
