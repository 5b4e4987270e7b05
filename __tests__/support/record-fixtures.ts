// Deploys a project with the released version, and writes what that left, with fake secrets, to
// __tests__/fixtures/recorded. Run it with: npx tsx __tests__/support/record-fixtures.ts
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { Sandbox } from "../../sandbox/sandbox";
import { Workspace } from "../../sandbox/workspace";
import { apiPathFakes, faker } from "./fake-secrets";
import { peprDist } from "./pepr-dist";
import { installReleased } from "./released";
import {
  addFiles,
  clusterObjects,
  STACKS,
  startServers,
  vaultEntries,
  wholeConfig,
} from "./whole-project";

const FOLDER = join(__dirname, "..", "fixtures", "recorded");

const user = (name) => ["lab-access", ({ clusters }) => clusters.lab.access.users[name]];
const webhook = (name) => ["lab-webhooks", ({ clusters }) => clusters.lab.webhooks[name]];
const controller = ["lab-load-balancer", ({ clusters }) => clusters.lab.loadBalancerController];
const site = ["certificates", ({ certificates }) => certificates.site];
const onlyPods = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];

/** For each plan: its stack, the entry of the file that is edited, and the keys that are set there. */
const PLANS = {
  "alice-rotates": [...user("alice"), { version: 2 }],
  "ci-rotates": [...user("ci"), { version: 3 }],
  "audit-rotates": [...user("audit"), { version: 2 }],
  "alice-rotates-with-new-role": [...user("alice"), { version: 2, clusterRole: "view" }],
  "logs-rotates-with-new-rules": [...user("logs"), { version: 2, rules: onlyPods }],
  "guard-certificate": [...webhook("guard"), { certificateVersion: 2 }],
  "guard-ca": [...webhook("guard"), { caVersion: 2 }],
  "guard-certificate-with-new-image": [
    ...webhook("guard"),
    { certificateVersion: 2, image: "registry.example.com/guard:1.5" },
  ],
  "policy-api-path": [...webhook("policy"), { apiPathVersion: 2 }],
  "controller-certificate": [...controller, { certificateVersion: 2 }],
  "controller-certificate-with-new-values": [
    ...controller,
    { certificateVersion: 2, values: { replicaCount: 3 } },
  ],
  "site-rotates": [...site, { version: 2 }],
  "site-rotates-with-new-ttl": [...site, { version: 2, ttl: 60 }],
};

/** Bulk that keyturn never reads, or that another attribute repeats, by the type of resource. */
const BULK = {
  helm_template: ["manifest", "manifests"],
  aws_iam_role_policy: ["policy"],
  helm_release: ["metadata"],
  tls_private_key: ["private_key_openssh", "public_key_openssh", "public_key_pem"],
  tls_cert_request: ["cert_request_pem"],
  tls_locally_signed_cert: ["cert_request_pem"],
  vault_generic_secret: ["data"],
};

function without(keys = [], object) {
  return (
    object && Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)))
  );
}

function trimState(state) {
  for (const { type, instances } of state.resources) {
    for (const instance of instances) {
      delete instance.private;
      delete instance.identity;
      instance.attributes = without(BULK[type], instance.attributes);
    }
  }
  return state;
}

function trimPlan({ resource_changes }) {
  const changes = resource_changes.filter(({ change }) => change.actions.join() !== "no-op");
  for (const { type, change } of changes) {
    for (const side of ["before", "after"]) change[side] = without(BULK[type], change[side]);
    delete change.before_identity;
    delete change.after_identity;
  }
  return changes;
}

async function record(sandbox) {
  const released = await installReleased();
  // The module's code is only a comment, so its pods stay pending.
  const neverStarts = () => new Promise(() => undefined);
  const { cluster, vault } = await startServers(sandbox, () => neverStarts);
  const workspace = new Workspace(sandbox);
  const inProject = (...path) => join(workspace.dir, ...path);
  const read = (...path) => readFileSync(inProject(...path), "utf8");
  workspace.use(released);
  addFiles(workspace, cluster);
  renameSync(peprDist(), inProject("policy"));
  const config = wholeConfig({ pepr: "./policy", wait: false });
  workspace.write(config);
  await workspace.keyturn(["synth"]);
  await Promise.all(STACKS.map((stack) => workspace.stack(stack).apply()));

  const objects = await clusterObjects(cluster);
  for (const { metadata } of Object.values(objects).flat()) delete metadata.managedFields;
  const files = { "cluster.json": objects, "vault.json": await vaultEntries(vault, config) };
  for (const name of ["keyturn.yaml", "keyturn.stacks.json", "lab.kubeconfig"]) {
    files[name] = read(name);
  }
  for (const stack of STACKS) {
    const state = JSON.parse(read(".keyturn", "state", `${stack}.tfstate`));
    files[`${stack}.state.json`] = trimState(state);
  }
  for (const [name, [stack, entryOf, edit]] of Object.entries(PLANS)) {
    console.error(`Planning ${name}…`);
    const edited = structuredClone(config);
    Object.assign(entryOf(edited), edit);
    const terraform = await workspace.synth(stack, edited);
    await terraform.run(["plan", "-out=tfplan"]);
    const show = async (...flags) => (await terraform.raw(["show", ...flags, "tfplan"])).stdout;
    const [json, text] = await Promise.all([show("-json"), show()]);
    files[`plans/${name}.json`] = trimPlan(JSON.parse(json));
    files[`plans/${name}.txt`] = `${text}\n`;
  }

  const apiPath = objects.secrets.find(({ metadata }) => metadata.name.endsWith("-api-path"));
  const fake = faker([
    ...apiPathFakes(atob(apiPath.data.value)),
    [parse(files["lab.kubeconfig"]).users[0].user.token, "fake-admin-token"],
    [vault.env.VAULT_TOKEN, "fake-vault-token"],
    [workspace.dir, "/project"],
    [sandbox.dir, "/sandbox"],
    [released, "/keyturn"],
  ]);
  const fakeTexts = (_, value) => (typeof value === "string" ? fake(value) : value);
  rmSync(FOLDER, { recursive: true, force: true });
  for (const [name, content] of Object.entries(files)) {
    const path = join(FOLDER, name);
    mkdirSync(dirname(path), { recursive: true });
    const isText = typeof content === "string";
    writeFileSync(path, isText ? fake(content) : `${JSON.stringify(content, fakeTexts)}\n`);
  }
  // With these, the recorded file loads where it is.
  for (const name of ["chart", "policy"]) {
    cpSync(inProject(name), join(FOLDER, name), { recursive: true });
  }
}

void Sandbox.run(record);
