import { Testing } from "cdktf";
import { randomBytes } from "node:crypto";
import { PeprModule } from "../../../lib";
import { peprDist } from "../../support/pepr-dist";
import { blocks, mistakes, synthJson, tempFolder } from "../../support/synth";

const build =
  (...all) =>
  (stack) =>
    all.forEach((props, index) => new PeprModule(stack, `module${index}`, props));
const synth = (...all) => synthJson(build(...all));
const deployments = (json) =>
  blocks(json, "kubernetes_deployment_v1").map(({ metadata }) => metadata.name);
const hook = (json) => blocks(json, "kubernetes_mutating_webhook_configuration_v1")[0].webhook[0];

test("snapshot", () => {
  const json = Testing.synthScope(build({ dist: peprDist() }));
  // Each zlib has its own bytes.
  expect(json.replace(/"H4sI[^"]+"/, '"(gzip)"')).toMatchSnapshot();
  expect(json).not.toContain("pepr-s-own-key");
});

test("it deploys only the servers that the module has", () => {
  expect(deployments(synth({ dist: peprDist({ watcher: false }) }))).toEqual(["pepr-demo"]);
  const watchOnly = synth({ dist: peprDist({ admission: false }) });
  expect(deployments(watchOnly)).toEqual(["pepr-demo-watcher"]);
  expect(Object.keys(watchOnly.resource).join()).not.toContain("webhook_configuration");
});

test("the build's failure policy and ignored namespaces hold, unless props say otherwise", () => {
  const built = hook(synth({ dist: peprDist() }));
  expect(built.failure_policy).toBe("Ignore");
  expect(built.namespace_selector.match_expressions[0].values).toContain("legacy");
  expect(hook(synth({ dist: peprDist(), failurePolicy: "Fail" })).failure_policy).toBe("Fail");
});

test("modules share pepr-system, at an address that none of them owns", () => {
  const [a, b] = ["a", "b"].map((uuid) => ({ dist: peprDist({ uuid }) }));
  const namespaces = (json) => blocks(json, "kubernetes_namespace_v1");
  expect(namespaces(synth(a, b))).toHaveLength(1);
  expect(namespaces(synth(a, b))).toEqual(namespaces(synth(b)));
  expect(() => synth(a, a)).toThrow("are named pepr-a");
});

test.each([
  ["a missing build", () => `${tempFolder()}/dist`, "holds no Pepr build; run pepr build"],
  ["a half-finished one", () => peprDist({ built: "// older" }), "does not match its code"],
  ["an oversized one", () => peprDist({ code: randomBytes(2 ** 20 + 1) }), "over a Secret's 1 MiB"],
])("%s is refused", (_, dist, message) => {
  expect(() => synth({ dist: dist() })).toThrow(message);
});

test("in the file, mistakes have their line", () => {
  const webhooks = {
    a: { pepr: "dist" },
    b: { pepr: peprDist(), port: 1 },
    c: { pepr: peprDist() },
  };
  expect(
    mistakes({
      name: "a",
      clusters: { lab: { kubeconfig: { path: "lab.kubeconfig" }, webhooks } },
    }),
  ).toEqual([
    expect.stringMatching(/^8: .* holds no Pepr build/),
    expect.stringMatching(/^11: .*port: comes from the Pepr module's build/),
    expect.stringMatching(/^12: .* would be named pepr-demo, like b/),
  ]);
});
