import { Testing, TerraformStack } from "cdktf";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { AdmissionWebhook, PeprModule } from "../../../lib";
import { peprDist } from "../../support/pepr-dist";
import { blocks, synthJson, synthStacks } from "../../support/synth";

const synth = (...all) =>
  synthJson((stack) => all.forEach((props, i) => new PeprModule(stack, `module${i}`, props)));
const hooks = (json) => blocks(json, "kubernetes_mutating_webhook_configuration_v1")[0].webhook;

/** A build in which the last object of a kind was changed. */
const edited = (kind, change) =>
  peprDist({
    edit: (objects) =>
      change(
        objects.findLast((each) => each.kind === kind),
        objects,
      ),
  });
const withPod = (change) => edited("Deployment", ({ spec }) => change(spec.template.spec));
const withEnv = (...env) => withPod((pod) => (pod.containers[0].env = env));
const withHook = (parts) =>
  edited("MutatingWebhookConfiguration", ({ webhooks }) => Object.assign(webhooks[0], parts));

describe("additional webhooks", () => {
  const additional = (namespace, failurePolicy = "Fail") =>
    peprDist({ additionalWebhooks: [{ namespace, failurePolicy }] });

  test("each hook keeps its own namespaces, within keyturn's exemptions", () => {
    const selectors = hooks(synth({ dist: additional("strict"), ignoreNamespaces: ["extra"] })).map(
      (hook) => hook.namespace_selector.match_expressions.map((e) => `${e.operator} ${e.values}`),
    );
    expect(selectors).toEqual([
      ["NotIn extra,kube-node-lease,kube-system,legacy,pepr-system,strict"],
      ["NotIn extra,kube-node-lease,kube-system,pepr-system", "In strict"],
    ]);
  });

  const dev = { host: "localhost", port: 3000 };
  test.each([
    ["Fail", {}, ["Ignore", "Fail"]],
    ["Fail", { failurePolicy: "Ignore" }, ["Ignore", "Fail"]],
    ["Ignore", { failurePolicy: "Fail" }, ["Fail", "Ignore"]],
    ["Fail", { dev }, ["Ignore", "Ignore"]],
    ["Fail", { dev, failurePolicy: "Ignore" }, ["Ignore", "Ignore"]],
    ["Fail", { dev, failurePolicy: "Fail" }, ["Fail", "Fail"]],
    ["Ignore", { dev, failurePolicy: "Fail" }, ["Fail", "Ignore"]],
  ])("one built with %s, under %j, gives the policies %j", (own, props, expected) => {
    const json = synth({ dist: additional("strict", own), ...props });
    expect(hooks(json).map((hook) => hook.failure_policy)).toEqual(expected);
  });

  test("one for a namespace that ignoreNamespaces lists is refused", () => {
    expect(() => synth({ dist: additional("strict"), ignoreNamespaces: ["strict"] })).toThrow(
      "pepr-demo has an additional webhook for strict, which ignoreNamespaces lists",
    );
  });

  test.each(["kube-system", "kube-node-lease", "pepr-system", "acme-access"])(
    "so is one for %s",
    (namespace) => {
      const webhooks = { policy: { pepr: additional(namespace) } };
      const lab = { kubeconfig: { path: "lab.kubeconfig" }, webhooks };
      expect(() => synthStacks({ name: "acme", clusters: { lab } })).toThrow(
        `for ${namespace}, which must stay writable`,
      );
    },
  );

  test("and one for the namespace of a webhook that is added later", () => {
    const stack = new TerraformStack(Testing.app(), "stack");
    new PeprModule(stack, "policy", { dist: additional("guard") });
    const rules = [
      { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["*"] },
    ];
    new AdmissionWebhook(stack, "guard", { image: "guard:1", validating: [{ path: "/", rules }] });
    expect(() => Testing.synth(stack, true)).toThrow("for guard, which must stay writable");
  });
});

describe("the namespace's labels", () => {
  const labelled = (uuid, namespaceLabels) => ({ dist: peprDist({ uuid, namespaceLabels }) });

  test.each([true, false])(
    "are there before the pods, with createNamespace: %s",
    (createNamespace) => {
      const json = synth({ ...labelled("a", { mesh: "on" }), createNamespace });
      const [labels] = blocks(json, "kubernetes_labels");
      expect(labels).toMatchObject({ metadata: { name: "pepr-system" }, labels: { mesh: "on" } });
      expect(labels.depends_on ?? []).toEqual(
        blocks(json, "kubernetes_namespace_v1").map((b) => b.address),
      );
      for (const { depends_on } of blocks(json, "kubernetes_deployment_v1")) {
        expect(depends_on).toContain(labels.address);
      }
    },
  );

  test("may be shared by modules, but not with two values", () => {
    const json = synth(
      labelled("a", { mesh: "on" }),
      labelled("b", { mesh: "on" }),
      labelled("c", {}),
    );
    expect(blocks(json, "kubernetes_labels").map((b) => b.field_manager)).toEqual([
      "keyturn-pepr-a",
      "keyturn-pepr-b",
    ]);
    expect(() => synth(labelled("a", { mesh: "on" }), labelled("b", { mesh: "off" }))).toThrow(
      'pepr-a labels pepr-system with mesh: "on", and pepr-b with "off"',
    );
  });
});

test("the Deployments keep their user ids, pull policy, labels and annotations", () => {
  const deployments = blocks(
    synth({ dist: peprDist({ userId: 1000 }) }),
    "kubernetes_deployment_v1",
  );
  expect(deployments).toHaveLength(2);
  for (const { metadata, spec } of deployments) {
    expect(metadata).toMatchObject({
      labels: { "pepr.dev/uuid": "demo" },
      annotations: { "pepr.dev/description": "A demo" },
    });
    // A change of the selector would replace the Deployment.
    expect(Object.keys(spec.selector.match_labels)).toEqual(["app", "pepr.dev/controller"]);
    expect(spec.template.spec).toMatchObject({
      security_context: { run_as_user: 1000, run_as_group: 1000, fs_group: 1000 },
      container: { image_pull_policy: "IfNotPresent" },
    });
  }
});

test("a variable is text, and empty without a value", () => {
  const dist = withEnv(
    { name: "A" },
    { name: "B", value: null },
    { name: "C", value: 1 },
    { name: "D", value: "$(date)" },
  );
  const [{ spec }] = blocks(synth({ dist }), "kubernetes_deployment_v1");
  expect(spec.template.spec.container.env.map(({ value }) => value)).toEqual([
    "",
    "",
    "1",
    "$$(date)",
  ]);
});

test("a hook's objectSelector holds together with the module's", () => {
  const dist = withHook({ objectSelector: { matchLabels: { team: "a" } } });
  const objectSelector = { matchExpressions: [{ key: "skip", operator: "DoesNotExist" }] };
  expect(hooks(synth({ dist, objectSelector }))[0].object_selector.match_expressions).toEqual([
    { key: "team", operator: "In", values: ["a"] },
    { key: "skip", operator: "DoesNotExist" },
  ]);
});

describe("refusals", () => {
  const refusal = (dist) => {
    try {
      synth({ dist });
      return "accepted";
    } catch (error) {
      expect(error.message).not.toContain("pepr-s-own");
      return error.message;
    }
  };
  const extra = (object) => edited("Secret", (own, objects) => objects.push(object ?? own));

  test.each([
    [
      "has the ConfigMap more, which keyturn does not deploy",
      () => extra({ kind: "ConfigMap", metadata: { name: "more" } }),
    ],
    [
      "has the Secret more,",
      () => extra({ kind: "Secret", metadata: { name: "more" }, data: { a: "pepr-s-own-key" } }),
    ],
    ["has the Secret pepr-demo-module twice", () => extra()],
    ["an object without a kind or a name", () => extra("pepr-s-own-key")],
    [
      "Deployment pepr-demo, spec.template.spec.tolerations: is not a part",
      () => withPod((pod) => (pod.tolerations = [])),
    ],
    [
      "spec.template.spec.volumes: is not as",
      () => withPod((pod) => pod.volumes.push({ name: "more" })),
    ],
    ["other user ids than the pod", () => withPod((pod) => (pod.securityContext.runAsUser = 5))],
    ["spec.replicas: is not as", () => edited("Deployment", ({ spec }) => (spec.replicas = 3))],
    ["env[0].valueFrom: is not a part", () => withEnv({ name: "A", valueFrom: {} })],
    ["env[0].value: is not text", () => withEnv({ name: "A", value: { valueFrom: "pepr-s-own" } })],
    [
      "has $(A) in B",
      () => withEnv({ name: "A", value: "a" }, { name: "B", value: "pepr-s-own$(A)" }),
    ],
    ["webhooks[0].matchConditions: is not a part", () => withHook({ matchConditions: [] })],
    ["webhooks[0].matchPolicy: is not as", () => withHook({ matchPolicy: "Exact" })],
    [
      "admissionReviewVersions[0]: is not as",
      () => withHook({ admissionReviewVersions: ["v1beta1"] }),
    ],
    [
      "clientConfig.service: is not as",
      () => withHook({ clientConfig: { url: "pepr-s-own-path" } }),
    ],
    ["rules[0].verbs: is empty", () => edited("ClusterRole", ({ rules }) => (rules[0].verbs = []))],
    [
      "RoleBinding pepr-demo-store, subjects[0].name",
      () => edited("RoleBinding", ({ subjects }) => (subjects[0].name = "pepr-demo")),
    ],
    [
      "Namespace pepr-system, metadata.annotations",
      () => edited("Namespace", ({ metadata }) => (metadata.annotations = {})),
    ],
  ])("%s", (message, dist) => {
    expect(refusal(dist())).toContain(message);
  });

  test("an unknown field is named in every kind of object", () => {
    const kinds = new Set();
    peprDist({ edit: (objects) => objects.forEach(({ kind }) => kinds.add(kind)) });
    for (const kind of kinds) {
      const dist = edited(kind, (object) => (object.novel = "pepr-s-own"));
      expect(refusal(dist)).toMatch(new RegExp(`its ${kind} \\S+, novel: is not a part`));
    }
  });

  test("broken YAML is told by its line, and an empty document is harmless", () => {
    const dist = peprDist();
    const manifest = join(dist, "pepr-module-demo.yaml");
    appendFileSync(manifest, "---\n");
    expect(refusal(dist)).toBe("accepted");
    appendFileSync(manifest, "data: [pepr-s-own-key\n");
    expect(refusal(dist)).toMatch(/is not YAML at line \d+/);
  });
});
