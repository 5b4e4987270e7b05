/** What to do about the failures that Terraform or a provider words with no remedy. The first that fits. */
const HINTS: [RegExp, string][] = [
  [
    /Error acquiring the state lock/,
    "If the run that holds the lock is dead, free it with terraform force-unlock and that ID, in the stack's folder under cdktf.out.",
  ],
  [
    /check-and-set\s+parameter\s+did\s+not\s+match/,
    "That Vault path holds someone else's secret, which was left alone. Rename the user or the folder, or move the secret.",
  ],
  [
    /namespaces\s+"\S+"\s+already\s+exists/,
    "To use that namespace as it is, give its webhooks createNamespace: false. If it is the access namespace, label it app.kubernetes.io/managed-by=keyturn, and run keyturn deploy.",
  ],
  [
    /"\S+"\s+already\s+exists/,
    "The state lacks that object. Run this where it was deployed. If that state is lost or a killed run left it, delete it with kubectl, and deploy.",
  ],
];

export function hintFor(said: string): string {
  return HINTS.find(([pattern]) => pattern.test(said))?.[1] ?? "";
}
