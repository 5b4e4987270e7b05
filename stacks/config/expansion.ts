import { isPlainObject } from "../../lib/core/expression";

/**
 * About how many Terraform resources a file makes, which is what synth's time and memory follow.
 * It reads data that is not checked yet, since checking so much takes seconds.
 */

/** So many words of a rule, or names of a certificate, take as much memory as one resource. */
const WORDS_PER_RESOURCE = 16;

const at = (map: unknown, key: string): unknown => (isPlainObject(map) ? map[key] : undefined);
const lengthOf = (list: unknown): number => (Array.isArray(list) ? list.length : 0);

function sum(items: unknown, count: (item: unknown) => number): number {
  if (!isPlainObject(items) && !Array.isArray(items)) return 0;
  return Object.values(items).reduce((total: number, item) => total + count(item), 0);
}

function wordsIn(value: unknown): number {
  return typeof value === "string" ? 1 : sum(value, wordsIn);
}

function ofUser(user: unknown): number {
  const rules = at(user, "rules");
  const account = at(user, "rotation") === "overlap" ? 7 : 4;
  // Each namespace gets a binding and, for inline rules, its own copy of the role.
  const grant = rules ? 2 + wordsIn(rules) / WORDS_PER_RESOURCE : 1;
  return account + grant * (lengthOf(at(user, "namespaces")) || 1);
}

function ofCertificate(certificate: unknown): number {
  const names = 1 + lengthOf(at(certificate, "altNames"));
  const regions = lengthOf(at(certificate, "regions")) || 1;
  return 1 + names + regions * (2 + names / WORDS_PER_RESOURCE);
}

interface Share {
  /** The top-level key that it comes from. */
  readonly key: string;
  readonly cause: string;
  readonly remedy?: string;
  readonly count: number;
}

export function expansionOf({ clusters, certificates }: Record<string, unknown>): Share[] {
  const inAccess = (key: string, count: (value: unknown) => number): number =>
    sum(clusters, (cluster) => count(at(at(cluster, "access"), key)));
  const ofWebhook = (webhook: unknown): number => (at(webhook, "pepr") ? 24 : 14);
  return [
    {
      key: "clusters",
      cause: "users, each with a binding and any inline rules in each of their namespaces",
      remedy: "give fewer namespaces, or a clusterRole in place of rules, or split the file",
      count: inAccess("users", (users) => sum(users, ofUser)),
    },
    { key: "clusters", cause: "createNamespaces", count: inAccess("createNamespaces", lengthOf) },
    {
      key: "clusters",
      cause: "webhooks",
      count: sum(clusters, (cluster) => sum(at(cluster, "webhooks"), ofWebhook)),
    },
    {
      key: "certificates",
      cause: "certificates, by their names and regions",
      count: sum(certificates, ofCertificate),
    },
  ];
}
