import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FAKE_AWS_KEYS } from "../sandbox/environment";
import type { Sandbox } from "../sandbox/sandbox";
import { install } from "../sandbox/toolsets";
import { KEYTURN_AUTH } from "../sandbox/workspace";
import { medians, report } from "./measure";

export async function benchAuth(sandbox: Sandbox): Promise<void> {
  const tools = join(await install("aws-tools"), "bin");
  const credentials = join(sandbox.dir, "credentials");
  const keys = Object.entries(FAKE_AWS_KEYS).map(([key, value]) => `${key.toLowerCase()}=${value}`);
  writeFileSync(credentials, ["[team]", ...keys].join("\n"));
  const env = { AWS_SHARED_CREDENTIALS_FILE: credentials, AWS_REGION: "eu-west-1" };
  const run = (program: string, line: string) => () =>
    sandbox.exec(program, line.split(" "), { env });

  const getToken = "eks get-token --cluster-name prod";
  const times = await medians(61, {
    ours: run(KEYTURN_AUTH, getToken),
    cli: run(join(tools, "aws"), getToken),
    authenticator: run(join(tools, "aws-iam-authenticator"), "token -i prod"),
    oursByProfile: run(KEYTURN_AUTH, `${getToken} --profile team`),
    cliByProfile: run(join(tools, "aws"), `${getToken} --profile team`),
  });
  const byKeys = ["EKS token, keys in the environment", times.ours] as const;
  report(byKeys, ["aws CLI", times.cli], 10);
  report(byKeys, ["aws-iam-authenticator", times.authenticator], 1);
  report(["EKS token, from a profile", times.oursByProfile], ["aws CLI", times.cliByProfile], 5);
}
