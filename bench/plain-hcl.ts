import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import type { Running } from "../sandbox/exec";
import type { Sandbox } from "../sandbox/sandbox";
import type { Kubernetes } from "../sandbox/servers/kubernetes";
import { TerraformFolder } from "../sandbox/terraform-folder";
import { CHECKOUT } from "../sandbox/workspace";
import { numbered } from "./inputs";
import type { Work } from "./measure";

const BATCH = 25;
const STATE = "terraform.tfstate";

type Run = () => Running;

export interface PlainJobs extends Record<
  "apply" | "plan" | "rotate" | "rotateAll" | "destroy",
  Run
> {
  /** Leaves the local state that `apply` would, in a fraction of its time. */
  readonly applyInBatches: Work;
}

interface State {
  readonly resources: { type: string; instances: { index_key?: string }[] }[];
}

/** Applies a few users at a time, each batch to a small state of its own, and joins the states. */
async function applyInBatches(terraform: TerraformFolder, names: string[]): Promise<void> {
  const path = (file: string): string => join(terraform.dir, file);
  const apply = async (file: string, users: string[]): Promise<State> => {
    const versions = JSON.stringify(Object.fromEntries(users.map((user) => [user, 1])));
    await terraform.raw(["apply", "-auto-approve", `-state=${file}`, `-var=versions=${versions}`]);
    return JSON.parse(readFileSync(path(file), "utf8")) as State;
  };
  // The first batch makes the namespace, and the others start from a state that has only that.
  const whole = await apply(STATE, names.slice(0, 1));
  const isPerUser = ({ instances }: State["resources"][number]): boolean =>
    instances[0]?.index_key !== undefined;
  const shared = { ...whole, resources: whole.resources.filter((each) => !isPerUser(each)) };
  const addBatch = async (start: number): Promise<void> => {
    const file = `batch-${start}.tfstate`;
    writeFileSync(path(file), JSON.stringify(shared));
    const { resources } = await apply(file, names.slice(start, start + BATCH));
    for (const { type, instances } of resources.filter(isPerUser))
      whole.resources.find((each) => each.type === type)?.instances.push(...instances);
  };
  const starts = [...names.keys()].filter((index) => index % BATCH === 1);
  await pMap(starts, addBatch, { concurrency: availableParallelism() });
  writeFileSync(path(STATE), JSON.stringify(whole));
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
  const writeVariables = (): void =>
    write("terraform.tfvars.json", { kubeconfig, server, ca_data: caData, versions });
  writeVariables();
  const raising =
    (names: string[]): Run =>
    () => {
      for (const name of names) versions[name] = (versions[name] ?? 1) + 1;
      writeVariables();
      return terraform.raw(["apply", "-auto-approve"]);
    };
  const plan: Run = () => terraform.raw(["plan", "-detailed-exitcode"]);
  return {
    apply: raising([]),
    // The empty plan proves the joined state.
    applyInBatches: () => applyInBatches(terraform, Object.keys(versions)).then(plan),
    plan,
    rotate: raising(["u7"]),
    rotateAll: raising(Object.keys(versions)),
    destroy: () => terraform.raw(["destroy", "-auto-approve"]),
  };
}
