import { readFileSync } from "node:fs";
import { join } from "node:path";
import { synthesizeConfig } from "../../stacks";
import { peprDist } from "../support/pepr-dist";
import { blocks, tempFolder } from "../support/synth";

const rules = [
  { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] },
];
const server = { image: "guard:1", validating: [{ path: "/validate", rules }] };

test("a namespace is let go when its last webhook leaves, and only then may be imported", () => {
  const dir = tempFolder();
  const synth = (webhooks) => {
    const clusters = { prod: { eks: { name: "prod", region: "eu-west-1" }, webhooks } };
    const { outdir } = synthesizeConfig({ name: "acme", clusters }, { dir });
    return JSON.parse(readFileSync(join(outdir, "stacks", "prod-webhooks", "cdk.tf.json"), "utf8"));
  };
  const all = {
    guard: server,
    policy: { pepr: peprDist() },
    guest: { ...server, namespace: "theirs", createNamespace: false },
  };
  const first = synth(all);
  const created = blocks(first, "kubernetes_namespace_v1").map(({ address }) => address);
  expect([created.length, first.import, synth(all).import]).toEqual([2, undefined, undefined]);

  expect(synth({ renamed: server }).removed).toEqual(
    created.map((from) => ({ from, lifecycle: { destroy: false } })),
  );
  expect(synth(all).import.map(({ to }) => to)).toEqual(created);
});
