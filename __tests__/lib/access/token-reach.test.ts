import { mayReachTokens } from "../../../lib/access/token-reach";

const rule = (apiGroup, resource, verb) => [
  { apiGroups: [apiGroup], resources: [resource], verbs: [verb] },
];

test.each([
  [{ clusterRole: "cluster-admin", namespaces: ["shop"] }, false],
  [{ clusterRole: "edit", namespaces: ["kube-system"] }, true],
  [{ clusterRole: "edit", namespaces: ["pepr-system"] }, true],
  [{ rules: rule("", "pods/exec", "create"), clusterWide: true }, true],
  [{ rules: rule("", "nodes/proxy", "get"), clusterWide: true }, true],
  [{ clusterRole: "view", clusterWide: true }, false],
  [{ clusterRole: "unknown", clusterWide: true }, true],
  [{ rules: rule("", "pods", "get"), clusterWide: true }, false],
  [{ rules: rule("", "pods", "create"), clusterWide: true }, true],
  [{ rules: rule("", "secrets", "watch"), clusterWide: true }, true],
  [{ rules: rule("other", "secrets", "get"), clusterWide: true }, false],
  [{ rules: rule("*", "*", "list"), clusterWide: true }, true],
  [{ rules: rule("", "*/token", "*"), clusterWide: true }, true],
  [{ rules: rule("batch", "cronjobs", "patch"), clusterWide: true }, true],
])("%j reaches other tokens: %p", (user, expected) => {
  expect(mayReachTokens(user)).toBe(expected);
});
