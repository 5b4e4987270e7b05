import type { LabelSelector } from "../webhook/props";
import type { ScopedHook } from "../webhook/registration";
import type { WebhookSettings } from "../webhook/schema";
import type { PeprHook } from "./objects";

/** Matches what both match. As expressions, two values for one label do not overwrite each other. */
function both(first: LabelSelector, second: LabelSelector): LabelSelector {
  const matchExpressions = [first, second].flatMap(
    ({ matchLabels = {}, matchExpressions = [] }) => [
      ...Object.entries(matchLabels).map(([key, value]) => ({
        key,
        operator: "In" as const,
        values: [value],
      })),
      ...matchExpressions,
    ],
  );
  return { matchExpressions };
}

/** One of Pepr's hooks, with the settings that the module has in keyturn. */
export function hookFor(built: PeprHook, path: string, settings: WebhookSettings): ScopedHook {
  const { dev, failurePolicy, timeoutSeconds, objectSelector = {} } = settings;
  const [{ operator, values }] = built.namespaceSelector.matchExpressions;
  // An additional webhook exists only to give a namespace its own policy, so the module's leaves it be.
  const isAdditional = operator === "In";
  const policy = isAdditional ? built.failurePolicy : (failurePolicy ?? built.failurePolicy);
  return {
    path,
    rules: built.rules,
    failurePolicy: dev && failurePolicy !== "Fail" ? "Ignore" : policy,
    timeoutSeconds: timeoutSeconds ?? built.timeoutSeconds,
    objectSelector: built.objectSelector && both(built.objectSelector, objectSelector),
    ...(isAdditional ? { onlyNamespaces: values } : { ignoreNamespaces: values }),
  };
}
