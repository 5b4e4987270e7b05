import { TerraformLocal, Testing } from "cdktf";
import { readFileSync } from "node:fs";
import { OvhCluster, OvhProvider } from "../../../lib";
import { blocks, synthJson } from "../../support/synth";

const full = {
  serviceName: "project",
  region: "GRA11",
  version: "1.30",
  updatePolicy: "MINIMAL_DOWNTIME",
  privateNetwork: {
    id: "net",
    nodesSubnetId: "a",
    loadBalancersSubnetId: "b",
    gateway: "10.0.0.1",
  },
  nodePools: {
    fixed: { flavor: "b3-8", minNodes: 2 },
    gpu: {
      flavor: "t2-45",
      minNodes: 0,
      maxNodes: 3,
      labels: { "example.com/Tier": "gpu" },
      taints: [{ key: "gpu", effect: "NoSchedule" }],
    },
  },
};
const build = (props) => (stack) => {
  const provider = new OvhProvider(stack, "ovh", { endpoint: "ovh-eu", alias: "eu" });
  const cluster = new OvhCluster(stack, "shop", { ...props, provider });
  new TerraformLocal(stack, "connection", cluster.connection());
};
const pools = (json) => blocks(json, "ovh_cloud_project_kube_nodepool");

test.each([
  ["created", full],
  ["looked up", { serviceName: "project", kubeId: "id-1" }],
])("snapshot: %s", (_, props) => {
  expect(Testing.synthScope(build(props))).toMatchSnapshot();
});

test("only a fixed pool has a desired size, and only a marked one has a template", () => {
  const [fixed, gpu] = pools(synthJson(build(full)));
  expect(fixed).toMatchObject({ autoscale: false, desired_nodes: 2, max_nodes: 2 });
  expect(gpu).toMatchObject({ autoscale: true, min_nodes: 0, max_nodes: 3 });
  expect([fixed.template, gpu.desired_nodes]).toEqual([undefined, undefined]);
});

test("the connection is read through the data source, after every pool", () => {
  const json = synthJson(build(full));
  const [lookup] = blocks(json, "ovh_cloud_project_kube", "data");
  for (const pool of pools(json)) expect(lookup.kube_id).toContain(pool.address);
  expect(json.locals.connection.providerConfig.clientKey).toBe(
    `\${base64decode(${lookup.address}.kubeconfig_attributes[0].client_key)}`,
  );
});

test.each([
  [{ region: undefined }, "needs region or kubeId"],
  [{ kubeId: "id" }, "has both region and kubeId"],
  [{ region: undefined, kubeId: "id" }, "nodePools: has no effect"],
  [{ version: "1.30.2" }, "major.minor"],
  [{ nodePools: { a_b: { flavor: "x" } } }, '"a_b" is not a name'],
  [{ nodePools: { a: { flavor: "x", minNodes: 3, maxNodes: 2 } } }, "2 is below minNodes"],
])("refuses %j", (props, message) => {
  expect(() => synthJson(build({ ...full, ...props }))).toThrow(message);
});

(process.env.OVH_SCHEMA ? describe : describe.skip)("against the schema in OVH_SCHEMA", () => {
  const META = ["alias", "provider", "lifecycle", "depends_on", "address"];
  const schema = () =>
    Object.values(JSON.parse(readFileSync(process.env.OVH_SCHEMA, "utf8")).provider_schemas)[0];

  const fits = (value, type) =>
    typeof type === "string"
      ? typeof value === (type === "bool" ? "boolean" : type)
      : Array.isArray(value) === (type[0] !== "map") &&
        Object.values(value).every((item) => fits(item, type[1]));

  function faults(body, { attributes = {}, block_types = {} }) {
    const missing = Object.entries({ ...attributes, ...block_types })
      .filter(([name, spec]) => (spec.required || spec.min_items) && !(name in body))
      .map(([name]) => `${name} is missing`);
    const wrong = Object.entries(body).flatMap(([name, value]) => {
      const { required, optional, type } = attributes[name] ?? {};
      if (block_types[name]) return faults(value, block_types[name].block);
      if (META.includes(name) || ((required || optional) && fits(value, type))) return [];
      return `${name} does not fit`;
    });
    return [...missing, ...wrong];
  }

  test("arguments have the right names and types, and none is missing", () => {
    const json = synthJson(build(full));
    const { provider, resource_schemas, data_source_schemas } = schema();
    const cases = [[json.provider.ovh[0], provider.block]];
    for (const [section, schemas] of [
      ["resource", resource_schemas],
      ["data", data_source_schemas],
    ]) {
      for (const [type, { block }] of Object.entries(schemas)) {
        cases.push(...blocks(json, type, section).map((body) => [body, block]));
      }
    }
    expect(cases.map(([body, block]) => faults(body, block))).toEqual([[], [], [], [], []]);
    expect(faults({ region: 1, status: "x" }, cases[1][1])).toHaveLength(3);
  });

  test("referenced attributes exist", () => {
    const text = Testing.synthScope(build(full));
    const { resource_schemas, data_source_schemas } = schema();
    const references = [...text.matchAll(/(data\.)?(ovh_\w+)\.[\w-]+\.(\w+)(?:\[0\]\.(\w+))?/g)];
    expect(references.length).toBeGreaterThan(6);
    for (const [, data, type, name, field] of references) {
      const { attributes } = (data ? data_source_schemas : resource_schemas)[type].block;
      expect(attributes).toHaveProperty(field ? [name, "type", 1, 1, field] : [name]);
    }
    for (const [, name] of text.matchAll(/self\.(\w+)/g)) {
      expect(resource_schemas.ovh_cloud_project_kube_nodepool.block.attributes).toHaveProperty(
        name,
      );
    }
  });
});
