import { findDifferences } from "../../../engine/foresight";
import { Systems } from "../../../engine/systems";
import { State } from "../../../engine/terraform/state";
import { CA_DATA, synthStacks } from "../../support/synth";

const BUILT_IN = 'provider["terraform.io/builtin/terraform"]';
const [A, B, C, OUTPUT] = [
  "terraform_data.a",
  "terraform_data.b",
  "terraform_data.c",
  "output.out",
];
const EVERYTHING = [OUTPUT, A, B, C];

const stored = (name, value) => ({
  ...{ mode: "managed", type: "terraform_data", name, provider: BUILT_IN },
  instances: [{ schema_version: 0, attributes: { id: name, input: { value, type: "string" } } }],
});
const listed = async (configuration, state, systems = {}) =>
  [
    ...(await findDifferences(configuration, new State(JSON.stringify(state)), systems)).keys(),
  ].sort();

/** What is listed after an edit of a settled stack, in which `b` and the output follow `a`. */
function after(edit) {
  const blocks = { a: { input: "1" }, b: { input: "${local.next}" }, c: { input: "3" } };
  const configuration = {
    resource: { terraform_data: blocks },
    locals: { next: `v\${${A}.input}` },
    output: { out: { value: `\${${B}.input}` } },
  };
  const resources = [stored("a", "1"), stored("b", "v1"), stored("c", "3")];
  const outputs = { out: { value: "v1", type: "string" } };
  edit({
    ...blocks,
    blocks,
    configuration,
    resources,
    outputs,
    third: resources[2],
    instance: resources[2].instances[0],
  });
  return listed(configuration, { resources, outputs });
}

const check = (condition) => ({ postcondition: [{ condition, error_message: "no" }] });

test.each([
  ["no edit", () => undefined, []],
  ["an argument, with what follows it", ({ a }) => (a.input = "2"), [OUTPUT, A, B]],
  ["the same value with another type", ({ c }) => (c.input = 3), [C]],
  [
    "an ignored change",
    ({ c }) => Object.assign(c, { input: "4", lifecycle: { ignore_changes: ["input"] } }),
    [],
  ],
  ["an unknown argument", ({ c }) => (c.provisioner = []), [C]],
  ["an unknown lifecycle setting", ({ c }) => (c.lifecycle = { enabled: false }), [C]],
  ["a condition that holds", ({ c }) => (c.lifecycle = check('${self.input == "3"}')), []],
  ["a condition that fails", ({ c }) => (c.lifecycle = check('${self.input == "4"}')), [C]],
  [
    "a failed precondition",
    ({ c }) => (c.lifecycle = { precondition: [{ condition: "${false}" }] }),
    [C],
  ],
  [
    "a trigger",
    ({ a, c }) => ((a.lifecycle = { replace_triggered_by: [C] }), (c.input = "4")),
    EVERYTHING,
  ],
  ["a mere dependency", ({ a, c }) => ((a.depends_on = [C]), (c.input = "4")), [C]],
  ["a missing dependency", ({ c }) => (c.depends_on = ["terraform_data.d"]), [C]],
  ["a cycle", ({ a }) => (a.input = `\${${B}.input}`), [OUTPUT, A, B]],
  ["a new count", ({ c }) => (c.count = 1), [C]],
  [
    "a count that falls to none",
    ({ c, instance }) => ((c.count = 0), (instance.index_key = 0)),
    [C],
  ],
  ["a count of none, with no instance", ({ blocks }) => (blocks.d = { count: 0 }), []],
  ["for_each", ({ c }) => (c.for_each = {}), [C]],
  ["a resource that has left", ({ blocks }) => delete blocks.c, [C]],
  ["one that the state lacks", ({ resources }) => resources.pop(), [C]],
  [
    "one in a module",
    ({ resources }) => resources.push({ ...stored("c", "3"), module: "module.m" }),
    [`module.m.${C}`],
  ],
  ["a tainted one", ({ instance }) => (instance.status = "tainted"), [C]],
  [
    "a deposed one",
    ({ third, instance }) => third.instances.push({ ...instance, deposed: "1" }),
    [C],
  ],
  ["another schema", ({ instance }) => (instance.schema_version = 1), [C]],
  ["an attribute that the table lacks", ({ instance }) => (instance.attributes.store = "x"), [C]],
  ["a provider's alias", ({ third }) => (third.provider += ".other"), [C]],
  [
    "an unknown type",
    ({ configuration, resources }) => {
      configuration.resource.time_rotating = { t: { input: "1" } };
      resources.push({ ...stored("t", "1"), type: "time_rotating" });
    },
    ["time_rotating.t"],
  ],
  [
    "an unknown data source",
    ({ configuration }) => (configuration.data = { http: { a: {} } }),
    ["data.http.a"],
  ],
  ["a changed output", ({ outputs }) => (outputs.out.value = "v2"), [OUTPUT]],
  ["an output that was sensitive", ({ outputs }) => (outputs.out.sensitive = true), [OUTPUT]],
  ["an output that has left", ({ configuration }) => delete configuration.output, [OUTPUT]],
  ["an import that is done", ({ configuration }) => (configuration.import = [{ to: C }]), []],
  [
    "an import that is not",
    ({ configuration }) => (configuration.import = [{ to: "a.b" }]),
    ["a.b"],
  ],
  ["a moved block", ({ configuration }) => (configuration.moved = []), EVERYTHING],
  [
    "an unknown ephemeral type",
    ({ configuration }) => (configuration.ephemeral = { a: {} }),
    EVERYTHING,
  ],
  [
    "an unused local that fails",
    ({ configuration }) => (configuration.locals.x = "${[][0]}"),
    EVERYTHING,
  ],
  [
    "another major version of a provider",
    ({ configuration }) =>
      (configuration.terraform = { required_providers: { vault: { version: "~> 6.0" } } }),
    EVERYTHING,
  ],
])("%s", async (_, edit, expected) => expect(await after(edit)).toEqual(expected));

describe("a cluster that is looked up at OVH", () => {
  const access = { cloudAccount: "retail", requesterId: "req-1" };
  const ovh = {
    serviceName: "project",
    region: "GRA7",
    nodePools: { main: { flavor: "b3-8", minNodes: 1 } },
  };

  async function lookups(foundAt) {
    const json = synthStacks({ name: "acme", clusters: { lab: { ovh, access } } })["lab-access"];
    const server = Object.keys(json.locals).find((name) => name.includes("Server"));
    json.resource.terraform_data.a = { input: `\${local.${server}}` };
    const state = { resources: [stored("a", "https://one.example.com")] };
    const all = await listed(json, state, { cluster: () => ({ foundAt }) });
    return all.filter((address) => address === A || /ovh|remote_state/.test(address));
  }

  test("is settled while OVH gives the same address", async () => {
    const at = (server) => async () => ({ server, caData: CA_DATA });
    expect(await lookups(at("https://one.example.com"))).toEqual([]);
    expect(await lookups(at("https://two.example.com"))).toEqual([A]);
  });

  test("is in doubt while OVH cannot be read", async () =>
    expect(await lookups(() => Promise.reject(new Error("down")))).toHaveLength(3));
});

test("listings are shared only where one answers the other", async () => {
  const list = jest.fn(async (_, options) => [options]);
  const systems = Object.assign(new Systems({}, {}), { cluster: () => ({ list }) });
  const [brief, some] = [{ metadataOnly: true }, { labelSelector: "a=b" }];
  const ask = async (path, ...all) =>
    (await Promise.all(all.map((each) => systems.list("k", path, each)))).flat();
  expect(await ask("/a", brief, {}, some)).toEqual([brief, {}, some]);
  expect(await ask("/b", some, {}, brief)).toEqual([some, {}, {}]);
  expect(list).toHaveBeenCalledTimes(5);
});
