import { Testing } from "cdktf";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { addProjectStacks } from "../../stacks/add-stacks";
import { loadProject, placeOf } from "../../stacks/config/project";

export const CA_DATA = btoa("-----BEGIN CERTIFICATE-----\nexample\n-----END CERTIFICATE-----\n");
export const SEED = { seed: 20270102, numRuns: 200 };

export function tempFolder(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "case-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}

export const synthJson = (build) => JSON.parse(Testing.synthScope(build));

/** The blocks of one type, each with its address. */
export const blocks = (json, type, section = "resource") =>
  Object.entries(json[section]?.[type] ?? {}).map(([id, body]) => ({
    address: `${section === "resource" ? "" : `${section}.`}${type}.${id}`,
    ...body,
  }));

export const addresses = (json) =>
  Object.keys(json.resource ?? {}).flatMap((type) => blocks(json, type).map((b) => b.address));

export const kubeconfig = (cluster = { "certificate-authority-data": CA_DATA }, names = ["lab"]) =>
  stringify({
    clusters: [{ name: "lab", cluster: { server: "https://lab.example.com", ...cluster } }],
    users: [{ name: "root", user: { token: "the-admin-token" } }],
    contexts: names.map((name) => ({ name, context: { cluster: "lab", user: "root" } })),
  });

/** A keyturn.yaml in a new folder, beside a `lab.kubeconfig`. */
export function configFile(config, files = {}) {
  const text = typeof config === "string" || Buffer.isBuffer(config) ? config : stringify(config);
  const dir = tempFolder({ "keyturn.yaml": text, "lab.kubeconfig": kubeconfig(), ...files });
  return join(dir, "keyturn.yaml");
}

export const load = (config, files = {}) => loadProject(placeOf(configFile(config, files), "."));

/** The loader's messages, each without the file's path. */
export function mistakes(config, files = {}) {
  try {
    load(config, files);
    return [];
  } catch (error) {
    return error.message.split("\n").map((line) => line.replace(/^\S*keyturn\.yaml:/, ""));
  }
}

/** Each stack's JSON, by name. */
export function synthStacks(config, files = {}) {
  const app = Testing.app({ outdir: tempFolder() });
  const stacks = addProjectStacks(app, load(config, files));
  return Object.fromEntries(stacks.map((s) => [s.node.id, JSON.parse(Testing.synth(s, true))]));
}
