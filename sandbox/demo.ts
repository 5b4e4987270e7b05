import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { waitFor } from "../engine/clients/wait";
import { runProgram } from "../stacks/config/errors";
import { Sandbox } from "./sandbox";
import { CDKTF, Workspace } from "./workspace";

const STACK = "lab-access";
const ENTRY = "secret/kubernetes/retail/req-1042/alice";

function demoFile(kubeconfig: string): string {
  return `name: acme
clusters:
  lab:
    kubeconfig: { path: ${JSON.stringify(kubeconfig)} }
    access:
      cloudAccount: retail
      requesterId: req-1042
      users:
        alice: { clusterRole: edit, namespaces: [default], version: 1 }
`;
}

async function step(title: string, work: () => Promise<string>): Promise<void> {
  console.log(`▸ ${title}`);
  console.log((await work()).replace(/^/gm, "    "));
}

function expectText(output: string | undefined, expected: RegExp): string {
  const found = expected.exec(output ?? "")?.[0];
  if (found === undefined) throw new Error(`expected ${expected}, and got:\n${output}`);
  return found;
}

async function stayUp(sandbox: Sandbox, workspace: Workspace, kubeconfig: string): Promise<void> {
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const exports = Object.entries({ ...sandbox.env, KUBECONFIG: kubeconfig }).map(
    ([name, value]) => `export ${name}=${quoted(value)}`,
  );
  const deploy = `${quoted(CDKTF)} deploy ${STACK} --skip-provider-lock`;
  console.log("\nThe sandbox stays up until Ctrl-C. Paste this into a new shell:\n");
  console.log([...exports, `cd ${quoted(workspace.dir)}`, deploy].join("\n"));
  await new Promise(() => undefined);
}

async function demo(sandbox: Sandbox, keep: boolean): Promise<void> {
  console.log("▸ Start a Kubernetes API server and a Vault on loopback");
  const [cluster, vault] = await Promise.all([sandbox.startKubernetes(), sandbox.startVault()]);
  const workspace = new Workspace(sandbox);
  workspace.write(demoFile(cluster.kubeconfig));

  const deploy = async (): Promise<string> =>
    expectText((await workspace.cdktf("deploy", STACK)).all, /Apply complete.*destroyed\./);
  const fetchKubeconfig = async (file: string): Promise<string> => {
    writeFileSync(join(workspace.dir, file), (await vault.read(ENTRY))?.kubeconfig ?? "");
    return expectText(await kubectl(file, "create", "configmap", file), /configmap.* created/);
  };
  const kubectl = async (file: string, ...args: string[]): Promise<string | undefined> =>
    (await workspace.exec("kubectl", ["--kubeconfig", file, ...args], { reject: false })).all;

  await step(`cdktf deploy ${STACK}, with alice at version: 1`, deploy);
  await step(`kubectl with the kubeconfig from ${ENTRY}`, () => fetchKubeconfig("first"));
  await step("The same kubeconfig, outside its namespace", async () =>
    expectText(await kubectl("first", "get", "secrets", "-n", "acme-access"), /Error.*forbidden/),
  );
  workspace.write(workspace.read().replace("version: 1", "version: 2"));
  await step("Change one number, version: 2, and deploy again", deploy);
  await step("The old kubeconfig, once the API server's 10 s cache has passed", () =>
    waitFor("a refusal", async () =>
      expectText(
        await kubectl("first", "get", "configmaps"),
        /error: .*(Unauthorized|credentials)\)/,
      ),
    ),
  );
  await step("The new kubeconfig from Vault", () => fetchKubeconfig("second"));
  await step("Change nothing, and plan", async () =>
    expectText(await workspace.stack(STACK).run(["plan"]), /No changes\..*/),
  );
  for (const command of ["status", "verify"]) {
    await step(`keyturn ${command}`, async () => (await workspace.keyturn([command])).stdout);
  }
  if (keep) await stayUp(sandbox, workspace, cluster.kubeconfig);
}

void runProgram(() => {
  const { values } = parseArgs({ options: { keep: { type: "boolean" } } });
  // Without "--", npm keeps the flag for itself and passes it on in the environment.
  const keep = values.keep ?? process.env.npm_config_keep === "true";
  return Sandbox.run((sandbox) => demo(sandbox, keep));
});
