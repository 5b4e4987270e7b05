import fc from "fast-check";
import { idleRules } from "../../engine/kinds/token/idle-rules";
import { Rbac } from "../../engine/kinds/token/rbac";
import { reachOf } from "../../engine/kinds/token/reach";

const rule = (group, resource, verb) => ({
  apiGroups: group.split(","),
  resources: resource.split(","),
  verbs: verb.split(","),
});

describe("reach", () => {
  const roles = [
    { metadata: { name: "edit" }, rules: [rule("", "pods", "create")] },
    { metadata: { name: "view" }, rules: [rule("", "pods", "get")] },
  ];
  /** The accounts of `from` have a role in `to`, or cluster-wide. */
  const edge = ([from, to, role = "edit", asGroup]) => ({
    metadata: { name: "b", namespace: to },
    roleRef: { kind: "ClusterRole", name: role },
    subjects: [
      asGroup
        ? { kind: "Group", name: `system:serviceaccounts:${from}` }
        : { kind: "ServiceAccount", name: "a", namespace: from },
    ],
  });
  const reach = (start, edges) =>
    reachOf(
      [{ rules: roles[0].rules, namespace: start }],
      "home",
      new Rbac(roles, edges.map(edge)),
    );

  test("names each account on the way", () => {
    expect(reach("shop", [["shop", "guard"], ["guard"]])).toEqual({
      way: "can create pods in shop, and so act as system:serviceaccount:shop:a, which can create pods in guard, and so act as system:serviceaccount:guard:a, which can create pods cluster-wide",
      through: ["system:serviceaccount:shop:a", "system:serviceaccount:guard:a"],
    });
  });

  test("is found exactly where a chain of takeovers ends at the tokens", async () => {
    const namespace = fc.constantFrom("a", "b", "c", "d", "e");
    const to = fc.oneof({ arbitrary: namespace, weight: 8 }, fc.constantFrom("home", undefined));
    const edges = fc.array(fc.tuple(namespace, to, fc.constantFrom("edit", "view"), fc.boolean()));
    await fc.assert(
      fc.property(edges, (all) => {
        const held = new Set(["a"]);
        for (const each of held)
          for (const [from, next, role] of all)
            if (from === each && role === "edit") held.add(next);
        expect(reach("a", all) !== undefined).toBe(held.has("home") || held.has(undefined));
      }),
      { seed: 20270104, numRuns: 300 },
    );
  });
});

describe("a rule that grants nothing", () => {
  const type = (group, name, kind, more) => ({ group, name, kind, namespaced: true, ...more });
  const discovery = {
    silent: ["metrics.k8s.io"],
    resources: [
      type("", "pods", "Pod", { shortNames: ["po"] }),
      type("", "pods/log", "Pod"),
      type("", "services", "Service", { shortNames: ["svc"] }),
      type("", "nodes", "Node", { namespaced: false }),
      type("apps", "deployments", "Deployment"),
      type("networking.k8s.io", "ingresses", "Ingress"),
      type("cert-manager.io", "certificates", "Certificate"),
    ],
  };
  const found = (...words) =>
    idleRules([rule(...words)], true, discovery).map(({ instead }) => instead);

  test.each([
    ["", "pod", "get", "pods"],
    ["", "Pods", "get", "pods"],
    ["", "svc", "get", "services"],
    ["", "pod/log", "get", "pods/log"],
    ["", "pods/logs", "get", "pods/log"],
    ["", "pods/*", "get", "pods/log"],
    ["", "pods", "read", "get, list, watch"],
    ["", "pods", "GET", "get"],
    ["", "pods", "lsit", "list"],
    ["", "nodes", "get", "clusterWide: true"],
    ["", "deployments", "get", 'deployments with apiGroups: ["apps"]'],
    ["apps/v1", "deployments", "get", 'deployments with apiGroups: ["apps"]'],
    ["core", "pods", "get", 'pods with apiGroups: [""]'],
    ["extensions", "ingresses", "get", 'ingresses with apiGroups: ["networking.k8s.io"]'],
    ["certmanager.io", "certificates", "get", 'certificates with apiGroups: ["cert-manager.io"]'],
    ["cert-manager.io", "certificate", "get", "certificates"],
    ["", "widgets", "get", "a name that kubectl api-resources lists"],
  ])("%j %s %s is told to say %s", (group, resource, verb, instead) => {
    expect(found(group, resource, verb)).toEqual([instead]);
  });

  test.each([
    ["argoproj.io", "applications"],
    ["serving.knative.dev", "services"],
    ["cert-manager.io", "issuers"],
  ])("%s %s may be a CRD that is still to come", (group, resource) => {
    expect(found(group, resource, "get")).toEqual([undefined]);
  });

  test.each([
    [",apps", "pods,deployments,pods/log", "get,list"],
    ["*", "*", "*"],
    ["*", "deployments", "patch"],
    ["", "users,groups", "impersonate"],
    ["", "pods/finalizers", "update"],
    ["metrics.k8s.io", "pods", "get"],
    ["cert-manager.io", "certificates", "renew"],
  ])("%j %s %s is sound", (...words) => {
    expect(found(...words)).toEqual([]);
  });
});
