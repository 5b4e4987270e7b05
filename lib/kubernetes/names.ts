import { matching, text } from "../core/rules";
import type { Rule } from "../core/rules";

const LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const LABEL_PATTERN = new RegExp(`^${LABEL}$`);
const SUBDOMAIN_PATTERN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);

export const MANAGED_BY = { "app.kubernetes.io/managed-by": "keyturn" };

/** Kubernetes gives every namespace this label, with its name. */
export const NAMESPACE_LABEL = "kubernetes.io/metadata.name";

function nameRule(pattern: RegExp, allowed: string, max: number): Rule {
  return (name) => {
    if (name.length > max) return `is too long; use at most ${max} characters`;
    return pattern.test(name)
      ? undefined
      : `is not a name that Kubernetes accepts; use lowercase letters, digits and ${allowed}, with a letter or digit at each end`;
  };
}

/** The shape of a namespace's or a Service's name. */
export function dnsLabel(max = 63): Rule {
  return nameRule(LABEL_PATTERN, '"-"', max);
}

/** The shape of most objects' names. */
export function dnsSubdomain(max = 253): Rule {
  return nameRule(SUBDOMAIN_PATTERN, '"-" or "."', max);
}

export const namespaceName = text(dnsLabel());

export const roleName = text(
  matching(
    /^(?!\.\.?$|\s)[^/%,]+(?<!\s)$/,
    'is not one role name; leave out "/", "%", commas and stray spaces',
  ),
);

/** Admission policies, meshes and platforms label and annotate namespaces, and a deploy must not undo that. */
export const SHARED_METADATA = { ignoreChanges: ["metadata[0].labels", "metadata[0].annotations"] };
