import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../sandbox/sandbox";
import { CDKTF, CHECKOUT, Workspace } from "../sandbox/workspace";
import { fleet, manyCertificates } from "./inputs";
import { medians, report, reportPeak } from "./measure";
import type { Work } from "./measure";

const ON_EKS = { eks: { name: "prod", region: "eu-west-1" } };
const STOCK = join(CHECKOUT, "bench", "stock", "main.ts");
const TS_NODE = join(CHECKOUT, "node_modules", ".bin", "ts-node");

function workspaceWith(sandbox: Sandbox, config: string | object): Workspace {
  const workspace = new Workspace(sandbox);
  workspace.write(config);
  return workspace;
}

function synthOf(sandbox: Sandbox, config: string | object): Work {
  const workspace = workspaceWith(sandbox, config);
  return () => workspace.keyturn(["synth"]);
}

function stockSynth(sandbox: Sandbox, ...sizes: number[]): Work {
  return () =>
    sandbox.exec(TS_NODE, [STOCK, ...sizes.map(String)], { cwd: sandbox.folder("stock") });
}

async function peakMegabytes(sandbox: Sandbox, config: object): Promise<number> {
  const hook = join(sandbox.dir, "peak.js");
  writeFileSync(hook, 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));');
  const env = { NODE_OPTIONS: `--require ${hook}` };
  return Number((await workspaceWith(sandbox, config).keyturn(["synth"], { env })).stderr) / 1024;
}

async function benchExample(sandbox: Sandbox): Promise<void> {
  const text = readFileSync(join(CHECKOUT, "keyturn.yaml"), "utf8");
  const throughCli = workspaceWith(sandbox, text);
  const times = await medians(9, {
    example: synthOf(sandbox, text),
    floor: () => sandbox.exec("node", ["-e", 'require("cdktf")'], { cwd: CHECKOUT }),
    stock: stockSynth(sandbox),
    certificates: synthOf(sandbox, manyCertificates(200, 10)),
    cli: () => throughCli.exec(CDKTF, ["synth"]),
    stockCli: () => new Workspace(sandbox).exec(CDKTF, ["synth", "--app", `${TS_NODE} ${STOCK}`]),
  });
  const example = ["Synth of the example", times.example] as const;
  report(example, ['`require("cdktf")`', times.floor], 1 / 2);
  report(example, ["stock project", times.stock], 8);
  report(["The same through `cdktf synth`", times.cli], ["stock project", times.stockCli]);
  report(
    ["Synth of 200 certificates of 10 names", times.certificates],
    ["the example", times.example],
    1 / 10,
  );
}

async function benchFleet(sandbox: Sandbox, clusters: number, users: number): Promise<number> {
  const tenfold = clusters > 1 ? fleet(10 * clusters, users, ON_EKS) : fleet(1, 10 * users, ON_EKS);
  const config = fleet(clusters, users, ON_EKS);
  const times = await medians(3, {
    ours: synthOf(sandbox, config),
    tenfold: synthOf(sandbox, tenfold),
  });
  const { stock } = await medians(1, { stock: stockSynth(sandbox, clusters, users) });
  const job = `Synth of ${clusters} × ${users} users`;
  report([job, times.ours], ["stock project", stock], 30);
  reportPeak(job, await peakMegabytes(sandbox, config), 300);
  report(["Ten times that", times.tenfold], [`${clusters} × ${users} users`, times.ours], 1 / 12);
  return stock;
}

/** The same 1,000 users through the construct, in a user's own app. */
function libraryApp(sandbox: Sandbox): Work {
  const code = `const { App, TerraformStack } = require("cdktf");
    const app = new App({ outdir: process.argv[1], skipValidation: true });
    const { access } = JSON.parse(process.argv[2]).clusters.c0;
    const cluster = { server: "https://k8s", caData: btoa("-----BEGIN CERTIFICATE-----") };
    new (require("keyturn").ScopedAccess)(new TerraformStack(app, "a"), "a", { name: "a", ...cluster, ...access });
    app.synth();`;
  const args = ["-e", code, sandbox.folder("app"), JSON.stringify(fleet(1, 1000, {}))];
  return () => sandbox.exec("node", args, { cwd: CHECKOUT });
}

export async function benchSynth(sandbox: Sandbox): Promise<void> {
  await benchExample(sandbox);
  await benchFleet(sandbox, 100, 10);
  const stock = await benchFleet(sandbox, 1, 1000);
  const { library } = await medians(3, { library: libraryApp(sandbox) });
  report(["1000 users through `ScopedAccess` in an app", library], ["stock project", stock]);
}
