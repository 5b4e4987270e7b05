import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../sandbox/sandbox";
import type { Kubernetes } from "../sandbox/servers/kubernetes";
import { TerraformFolder } from "../sandbox/terraform-folder";
import { CHECKOUT } from "../sandbox/workspace";
import { numbered } from "./inputs";
import type { Work } from "./measure";

export interface PlainJobs extends Record<"apply" | "plan" | "rotate" | "destroy", Work> {
  readonly rotateFirst: (count: number) => Work;
}

/** The baseline for an access stack. Its state is in the backend of that name, with no settings. */
export async function plainHcl(
  sandbox: Sandbox,
  { kubeconfig, server, caData }: Kubernetes,
  users: number,
  backend: "local" | "pg",
): Promise<PlainJobs> {
  const terraform = new TerraformFolder(sandbox, sandbox.folder("hcl"));
  const write = (file: string, json: object): void =>
    writeFileSync(join(terraform.dir, file), JSON.stringify(json));
  copyFileSync(join(CHECKOUT, "bench", "stock", "access.tf"), join(terraform.dir, "main.tf"));
  write("backend.tf.json", { terraform: { backend: { [backend]: {} } } });
  await terraform.raw(["init"]);

  const versions = numbered("u", users, () => 1);
  const raising =
    (names: string[]): Work =>
    () => {
      for (const name of names) versions[name] = (versions[name] ?? 1) + 1;
      write("terraform.tfvars.json", { kubeconfig, server, ca_data: caData, versions });
      return terraform.raw(["apply", "-auto-approve"]);
    };
  return {
    apply: raising([]),
    plan: () => terraform.raw(["plan", "-detailed-exitcode"]),
    rotate: raising(["u7"]),
    rotateFirst: (count) => raising(Object.keys(versions).slice(0, count)),
    destroy: () => terraform.raw(["destroy", "-auto-approve"]),
  };
}
