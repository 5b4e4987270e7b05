import { domainToASCII, domainToUnicode } from "node:url";
import type { Rule } from "../core/rules";

const LABEL = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;
const AMAZON_OWNED = /(^|\.)(amazonaws\.com|cloudfront\.net|elasticbeanstalk\.com)$/;
/** DNS allows 253 characters, and the validation record puts 34 before the name. */
const MAX_VALIDATABLE = 253 - 34;

/** The name as ACM stores it: lowercase, Punycode, no trailing dot. */
export function cleanName(typed: string): string {
  const name = typed.trim().toLowerCase();
  // domainToASCII also parses URLs and addresses, so it sees only what needs it and has no such part.
  const convertible = /\P{ASCII}/u.test(name) && /^[a-z0-9.*\P{ASCII}-]+$/u.test(name);
  return ((convertible && domainToASCII(name)) || name).replace(/\.$/, "");
}

/** The name whose validation record this one uses: a wildcard shares its parent's. */
export function baseName(name: string): string {
  return name.replace(/^\*\./, "");
}

/** The most specific of the zones that hold a clean name. */
export function zoneOf<Z>(name: string, zones: ReadonlyMap<string, Z>): [string, Z] | undefined {
  for (let rest = baseName(name); rest !== ""; rest = rest.replace(/^[^.]*\.?/, "")) {
    const zone = zones.get(rest);
    if (zone) return [rest, zone];
  }
  return undefined;
}

function labelFault(label: string): string | undefined {
  if (label.includes("*")) return 'has a misplaced "*"; a wildcard is the whole first label, once';
  if (label.length > 63) return "has a label over 63 characters; shorten it";
  if (!LABEL.test(label)) {
    return "is not a domain name; use letters, digits and inner hyphens between single dots";
  }
  const punycode = label.startsWith("xn--") && /\P{ASCII}/u.test(domainToUnicode(label));
  return label.slice(2, 4) === "--" && !punycode
    ? 'has "--" as third and fourth characters of a label, which only valid Punycode may; rename it'
    : undefined;
}

export const zoneNameRule: Rule = (typed) => {
  const labels = cleanName(typed).split(".");
  const fault = labels.map(labelFault).find(Boolean);
  if (fault) return fault;
  return labels.length > 1 && /^(?!\d+$).{2,}$/.test(labels.at(-1) ?? "")
    ? undefined
    : "is not a full domain name; write it like example.com";
};

export const certificateNameRule: Rule = (typed) => {
  const name = baseName(cleanName(typed));
  if (name.length > MAX_VALIDATABLE) {
    return `is too long for a validation record; use at most ${MAX_VALIDATABLE} characters`;
  }
  if (AMAZON_OWNED.test(name)) return "belongs to Amazon, so ACM refuses it; use your own domain";
  return zoneNameRule(name);
};

export const primaryNameRule: Rule = (typed) =>
  certificateNameRule(typed) ??
  (cleanName(typed).length > 64
    ? "is over the 64 characters of a primary name; move it to altNames, under a shorter domain"
    : undefined);
