import { join } from "node:path";
import { AdmittingServers } from "../sandbox/pods/admitting-server";
import { Pods } from "../sandbox/pods/pods";
import type { Sandbox } from "../sandbox/sandbox";
import { startEks } from "../sandbox/servers/eks";
import { CHECKOUT, Workspace } from "../sandbox/workspace";
import { numbered } from "./inputs";
import { printRow, seconds, time } from "./measure";

interface Life {
  readonly title: string;
  readonly stack: string;
  /** What to rotate. */
  readonly name: string;
  readonly config: object;
}

/** Each command once, in the order of a stack's life. These have no baseline. */
async function timeLife(sandbox: Sandbox, { title, stack, name, config }: Life): Promise<void> {
  const workspace = new Workspace(sandbox);
  workspace.write({ name: "acme", ...config });
  const keyturn = (line: string): Promise<number> => time(() => workspace.keyturn(line.split(" ")));
  const synth = await keyturn("synth");
  const terraform = workspace.stack(stack);
  await terraform.init();
  const times = [
    synth,
    await time(() => terraform.apply()),
    await time(() => terraform.raw(["plan", "-detailed-exitcode"])),
    await keyturn("status"),
    await keyturn("verify"),
    await keyturn(`rotate ${stack} ${name} --apply --yes`),
    await keyturn(`remove ${stack} --yes`),
  ];
  printRow(title, ...times.map(seconds));
}

export async function benchStacks(sandbox: Sandbox): Promise<void> {
  const { runtime } = new AdmittingServers(sandbox);
  const [{ cluster }, moto] = await Promise.all([
    Pods.start(sandbox, () => runtime),
    sandbox.startMoto(),
  ]);
  await startEks(sandbox, cluster);
  await fetch(`${moto}/2013-04-01/hostedzone`, {
    method: "POST",
    body: "<CreateHostedZoneRequest><Name>example.com</Name><CallerReference>a</CallerReference></CreateHostedZoneRequest>",
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=A/1/us-east-1/route53/aws4_request" },
  });
  const lab = (sections: object): object => ({
    clusters: { lab: { kubeconfig: { path: cluster.kubeconfig }, ...sections } },
  });

  console.log(
    "\n| Stack | synth | First apply | Empty plan | status | verify | rotate one | remove |",
  );
  console.log(`${"|---".repeat(8)}|`);
  const rules = [
    { apiGroups: [""], apiVersions: ["v1"], resources: ["limitranges"], operations: ["CREATE"] },
  ];
  for (const count of [1, 20]) {
    const webhooks = numbered("w", count, () => ({
      image: "a",
      validating: [{ path: "/", rules }],
    }));
    await timeLife(sandbox, {
      title: `Webhooks: ${count}`,
      stack: "lab-webhooks",
      name: "w0",
      config: lab({ webhooks }),
    });
    const certificates = numbered("c", count, (name) => ({
      domain: `${name}-of-${count}.example.com`,
      regions: ["eu-west-1"],
    }));
    const config = { zones: { "example.com": {} }, certificates };
    await timeLife(sandbox, {
      title: `ACM certificates: ${count}`,
      stack: "certificates",
      name: "c0",
      config,
    });
  }
  const chart = join(CHECKOUT, "__tests__", "fixtures", "lb-chart");
  const config = lab({
    eks: { name: "lab", region: "eu-west-1" },
    loadBalancerController: { chart, createOidcProvider: true },
  });
  await timeLife(sandbox, {
    title: "Load balancer controller",
    stack: "lab-load-balancer",
    name: "controller",
    config,
  });
}
