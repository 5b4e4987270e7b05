import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findDifferences } from "../../engine/foresight";
import { fileTarget } from "../../engine/target";
import { State } from "../../engine/terraform/state";
import { selectStacks, stacksOf } from "../../stacks/catalog";
import { loadProject, placeOf } from "../../stacks/config/project";
import { stateLocation } from "../../stacks/state/location";

const STACK = "lab-access";
const projectIn = ({ file }) => loadProject(placeOf(file, "."));

/** The resources in the state, each as its attributes with its address and type. */
export function recorded({ workspace }) {
  const state = new State(readFileSync(stateLocation(projectIn(workspace), STACK).place, "utf8"));
  return state.addresses.map((address) => ({
    ...state.at(address)[0].attributes,
    address,
    type: address.split(".")[0],
  }));
}

/** What keyturn foresees for the stack as it was last synthesized: each address with its drift. */
export async function foreseen({ workspace, terraform }, env) {
  const project = projectIn(workspace);
  const [ref] = selectStacks(stacksOf(project.settings), [STACK]);
  const target = fileTarget({ env, cwd: workspace.dir }, project, ref);
  const configuration = JSON.parse(readFileSync(join(terraform.dir, "cdk.tf.json"), "utf8"));
  const found = await findDifferences(configuration, await target.readState(), target.connect());
  return Object.fromEntries([...found].map(([address, { drift }]) => [address, drift]));
}

/** The addresses for which a full plan shows a change, and those at which it fails. */
export async function planned({ terraform }) {
  await terraform.init();
  const { stdout, exitCode } = await terraform.raw(["plan", "-json", "-detailed-exitcode"], {
    reject: false,
  });
  const addresses = stdout.split("\n").flatMap((line) => {
    const { type, change, outputs, diagnostic } = JSON.parse(line);
    // OpenTofu also tells of each ephemeral resource that it opens.
    if (type === "planned_change" && change.action !== "open")
      return change.resource.addr.replace(/\[0\]$/, "");
    if (type === "outputs")
      return Object.keys(outputs)
        .filter((name) => outputs[name].action !== "noop")
        .map((name) => `output.${name}`);
    if (diagnostic?.severity !== "error") return [];
    // A failed condition has no address, only its place in the JSON.
    const place = /^(?:resource\.|(data\.))([^.]+\.[^.]+)/.exec(diagnostic.snippet?.context ?? "");
    return place ? `${place[1] ?? ""}${place[2]}` : (diagnostic.address ?? diagnostic.summary);
  });
  expect(addresses.length > 0).toBe(exitCode !== 0);
  return [...new Set(addresses)].sort();
}
