import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { lockState } from "../../engine/terraform/state-lock";
import { holdings } from "../../engine/operation";
import { Workspace } from "../../sandbox/workspace";
import { json } from "./commands";

export async function fleetAndVault(sandbox) {
  const [clusters, vault] = await Promise.all([sandbox.startFleet(3), sandbox.startVault()]);
  return { clusters, vault };
}

/** A project with the clusters c0, c1 and so on, each with its own users. */
export function fleetProject(live, name, usersOfEach, top = {}) {
  const workspace = new Workspace(live.sandbox);
  const kubeconfig = (index) => join(workspace.dir, `c${index}.kubeconfig`);
  const clusters = usersOfEach.map((users, index) => {
    copyFileSync(live.clusters[index].kubeconfig, kubeconfig(index));
    const access = { cloudAccount: name, requesterId: `c${index}`, users };
    return [`c${index}`, { kubeconfig: { path: kubeconfig(index) }, access }];
  });
  // Through JSON, or a definition that is used twice would become a YAML anchor.
  workspace.write(
    JSON.parse(JSON.stringify({ name, ...top, clusters: Object.fromEntries(clusters) })),
  );
  const token = async (index, user) =>
    (await live.vault.read(`secret/kubernetes/${name}/c${index}/${user}`))?.token;
  const stateFile = (index) => join(workspace.dir, ".keyturn", "state", `c${index}-access.tfstate`);
  return {
    workspace,
    kubeconfig,
    token,
    stateFile,
    run: (line, options) => json(workspace, line, options),
    /** The answer to the token that Vault has now. */
    signIn: async (index, user) => live.clusters[index].signIn(await token(index, user)),
    /** Without a definition, the user leaves. */
    setUser(index, user, definition) {
      const file = parseDocument(workspace.read());
      const path = ["clusters", `c${index}`, "access", "users", user];
      if (definition) file.setIn(path, definition);
      else file.deleteIn(path);
      workspace.write(file.toString());
    },
    /** Holds Terraform's lock, and resolves to its release. */
    async lock(index) {
      const { hold, release } = holdings();
      await lockState({ env: {} }, { type: "local", place: stateFile(index) }, hold);
      return release;
    },
  };
}

/** One field of each stack's report, by the cluster's name. */
export const byCluster = ({ stacks }, field) =>
  Object.fromEntries(stacks.map((each) => [each.stack.replace("-access", ""), each[field]]));
