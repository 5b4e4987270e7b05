import fc from "fast-check";
import { utimesSync, writeFileSync } from "node:fs";
import { makePrivateFolder } from "../../stacks/folders";
import { refuseCutShort } from "../../stacks/state/cut-short";
import { stateLocation } from "../../stacks/state/location";
import { load, mistakes, SEED, synthStacks } from "../support/synth";

const shop = {
  ovh: { serviceName: "p", region: "GRA11" },
  access: { cloudAccount: "a", requesterId: "b" },
};
const synth = (state) => synthStacks({ name: "acme", state, clusters: { shop } })["shop-access"];
const s3 = { bucket: "states", region: "eu-west-1" };
const address = "https://git.example.com/state";

test.each([
  [
    { s3 },
    {
      backend: {
        s3: { ...s3, key: "acme/shop-access.tfstate", encrypt: true, use_lockfile: true },
      },
    },
  ],
  [{ postgres: {} }, { backend: { pg: { schema_name: "keyturn__acme__shop_access" } } }],
  [
    { http: { address, locking: "gitlab" } },
    {
      backend: { http: { lock_address: `${address}/acme--shop-access/lock`, lock_method: "POST" } },
    },
  ],
  [
    { hcp: { organization: "o" } },
    { cloud: { organization: "o", workspaces: { name: "acme--shop-access" } } },
  ],
])("%j", (state, expected) => {
  const json = synth(state);
  expect(json.terraform).toMatchObject(expected);
  expect(JSON.stringify(json.data.terraform_remote_state.created.config)).toMatch(/shop.cluster/);
});

test("no two configurations or stacks share a state", async () => {
  const part = fc
    .string({ unit: fc.constantFrom("a", "-", "_", ".", "A", "b".repeat(30)), maxLength: 3 })
    .map((s) => `a${s}a`);
  const owners = await fc.sample(fc.tuple(part, fc.option(part, { nil: undefined }), part), {
    ...SEED,
    numRuns: 1500,
  });
  const distinct = new Set(owners.map((owner) => JSON.stringify(owner))).size;
  for (const state of [
    { s3 },
    { postgres: {} },
    { http: { address } },
    { hcp: { organization: "o" } },
  ]) {
    const locations = owners.map(([name, id, stack]) =>
      stateLocation({ id, settings: { name, state } }, stack),
    );
    expect(new Set(locations.map(({ place }) => place)).size).toBe(distinct);
    for (const { config } of locations)
      expect(config.schema_name ?? "").toMatch(/^[a-z0-9_]{0,63}$/);
  }
});

test("a local state that is cut short anywhere stops a synth, unless it is being written", () => {
  const project = load({ name: "acme", clusters: { shop } });
  const path = `${makePrivateFolder(project, "state")}/shop-access.tfstate`;
  const synthOn = (text, age) => () => {
    writeFileSync(path, text);
    utimesSync(path, Date.now() / 1000 - age, Date.now() / 1000 - age);
    refuseCutShort(project);
  };
  expect(synthOn("", 60)).not.toThrow();
  writeFileSync(`${path}.backup`, "{}");
  const state = { resources: [{ instances: [{ attributes: { id: "a" } }] }] };
  const whole = JSON.stringify(state, null, 2);
  for (let length = 0; length < whole.length; length++)
    expect(synthOn(whole.slice(0, length), 60)).toThrow(`copy ${path}.backup over it`);
  for (const text of [`${whole}\n`, JSON.stringify(state)]) expect(synthOn(text, 60)).not.toThrow();
  expect(synthOn("", 0)).not.toThrow();
});

test("two backends are refused", () => {
  expect(mistakes({ name: "a", state: { s3, postgres: {} } })).toEqual([
    expect.stringContaining("has both s3 and postgres"),
  ]);
});
