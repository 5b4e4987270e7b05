import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Workspace } from "../../sandbox/workspace";
import { applyAndSettle, useSandbox } from "../support/live";

const live = useSandbox();

/**
 * The OVH provider cannot be installed or emulated, so each of its resources becomes a
 * `terraform_data` that is replaced for the same arguments. The guards around them run as they are.
 */
function standIn(terraform) {
  const file = join(terraform.dir, "cdk.tf.json");
  const text = readFileSync(file, "utf8")
    .replace(/ovh_cloud_project_kube(_nodepool)?\./g, "terraform_data.")
    .replace(/\.(kube_id|status)\b/g, ".output.$1");
  const { resource, provider, ...rest } = JSON.parse(text);
  const ovh = { ...resource.ovh_cloud_project_kube, ...resource.ovh_cloud_project_kube_nodepool };
  for (const [id, { lifecycle, region, flavor_name, kube_id }] of Object.entries(ovh)) {
    const input = { kube_id, status: flavor_name === "sold-out" ? "ERROR" : "READY" };
    resource.terraform_data[id] = { lifecycle, input, triggers_replace: { region, flavor_name } };
  }
  delete rest.terraform.required_providers;
  const terraform_data = resource.terraform_data;
  writeFileSync(file, JSON.stringify({ ...rest, resource: { terraform_data } }));
  return terraform;
}

test("the cluster and its pools are destroyed only on request", async () => {
  const workspace = new Workspace(live.sandbox);
  const synth = async (more) => {
    const ovh = { serviceName: "project", region: "GRA11", nodePools: { old }, ...more };
    return standIn(
      await workspace.synth("shop-cluster", { name: "a", clusters: { shop: { ovh } } }),
    );
  };
  const [old, next] = [{ flavor: "b3-8" }, { flavor: "b3-16" }];
  const stopped = async (more) =>
    expect((await synth(more)).changes()).rejects.toThrow("cannot be destroyed");

  await applyAndSettle(await synth());
  await stopped({ nodePools: { old: next } });
  await stopped({ nodePools: { renamed: old } });
  await stopped({ region: "SBG5" });
  await expect((await synth()).destroy()).rejects.toThrow("cannot be destroyed");

  await applyAndSettle(await synth({ nodePools: { old, next } }));
  await stopped({ nodePools: {}, allowDestroyPools: ["old"] });
  const removal = await synth({ nodePools: { next }, allowDestroyPools: ["old"] });
  expect(await applyAndSettle(removal)).toContain("0 added, 0 changed, 2 destroyed");

  const failing = await synth({ nodePools: { next, big: { flavor: "sold-out" } } });
  await expect(failing.apply()).rejects.toThrow("node pool big in status ERROR");
  expect(await (await synth({ allowDestroy: true })).destroy()).toContain("Destroy complete");
});
