import { App, TerraformStack } from "cdktf";
import { join } from "node:path";
import { waitFor } from "../../engine/clients/wait";
import { Sandbox } from "../../sandbox/sandbox";
import { TerraformFolder } from "../../sandbox/terraform-folder";
import { Workspace } from "../../sandbox/workspace";

/** One sandbox for a test file. `start` returns the servers, which are put on the result. */
export function useSandbox(start = async () => ({})) {
  const live = {};
  beforeAll(async () => {
    live.sandbox = await Sandbox.create();
    live.sandbox.hurry();
    Object.assign(live, await start(live.sandbox));
  });
  afterAll(() => live.sandbox?.stop());
  return live;
}

export async function clusterAndVault(sandbox) {
  const [cluster, vault] = await Promise.all([sandbox.startKubernetes(), sandbox.startVault()]);
  return { cluster, vault };
}

/** A user's own cdktf app. Each call of the result synthesizes it anew, over the same state. */
export function ownApp(sandbox, env = {}) {
  const outdir = sandbox.folder("app");
  const terraform = new TerraformFolder(sandbox, join(outdir, "stacks", "own"), env);
  return (build) => {
    const app = new App({ outdir });
    const stack = new TerraformStack(app, "own");
    stack.addOverride("terraform.backend.local.path", join(outdir, "own.tfstate"));
    build(stack);
    app.synth();
    return terraform;
  };
}

export async function applyAndSettle(terraform, args = []) {
  const output = await terraform.apply(args);
  expect(await terraform.changes()).toEqual([]);
  return output;
}

export const expectRefused = (cluster, token) =>
  waitFor("a 401", async () => (await cluster.signIn(token)) === 401, 15);

export const READ_ONLY = `path "secret/*" { capabilities = ["read"] }
path "auth/token/create" { capabilities = ["update"] }`;

export const editor = (more = {}) => ({ clusterRole: "edit", namespaces: ["default"], ...more });

/** A project with one access stack. Its name keeps it apart from others on the same servers. */
export function accessProject(live, name, { env = {}, top = {} } = {}) {
  const workspace = new Workspace(live.sandbox, env);
  const path = (user) => `secret/kubernetes/retail/${name}/${user}`;
  const config = (access) => ({
    name,
    ...top,
    clusters: {
      lab: {
        kubeconfig: { path: live.cluster.kubeconfig },
        access: { cloudAccount: "retail", requesterId: name, ...access },
      },
    },
  });
  const synth = (access) => workspace.synth("lab-access", config(access));
  const token = async (user) => (await live.vault.read(path(user))).token;
  return {
    workspace,
    terraform: workspace.stack("lab-access"),
    home: `/api/v1/namespaces/${name}-access`,
    path,
    config,
    synth,
    token,
    deploy: async (access) => applyAndSettle(await synth(access)),
    metadataUrl: (user) => `/v1/${path(user).replace("secret/", "secret/metadata/")}`,
    dataUrl: (user) => `/v1/${path(user).replace("secret/", "secret/data/")}`,
    /** The token in Vault, once it has been seen to have its rights. */
    async workingToken(user) {
      const current = await token(user);
      const url = "/api/v1/namespaces/default/configmaps";
      expect((await live.cluster.request("GET", url, undefined, current)).status).toBe(200);
      return current;
    },
  };
}
