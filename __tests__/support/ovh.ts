import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * The OVH provider cannot be installed or emulated, so each of its resources becomes a
 * `terraform_data` that is replaced for the same arguments. The guards around them run as they are.
 */
export function standIn(terraform) {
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
