import { parseArgs } from "node:util";

export const USAGE = `Usage:
  keyturn-auth aws --cluster-name NAME [--region REGION] [--profile PROFILE] [--account-id ID]
                   [--role-arn ARN [--external-id ID] [--session-name NAME]]
  keyturn-auth gcp
  keyturn-auth aws-credentials [the options of aws, without --cluster-name]

Prints an ExecCredential for kubectl. The arguments of "aws eks get-token" work too.
aws-credentials prints the AWS credentials themselves, as a credential_process does.`;

export class UsageError extends Error {}

export interface AwsIdentityOptions {
  readonly region?: string;
  readonly profile?: string;
  readonly roleArn?: string;
  readonly externalId?: string;
  readonly sessionName?: string;
  readonly accountId?: string;
}

export type Invocation =
  | ({ readonly command: "aws"; readonly clusterName: string } & AwsIdentityOptions)
  | ({ readonly command: "aws-credentials" } & AwsIdentityOptions)
  | { readonly command: "gcp" | "help" };

const text = { type: "string" } as const;
const OPTIONS = {
  "cluster-name": text,
  region: text,
  profile: text,
  "role-arn": text,
  "external-id": text,
  "session-name": text,
  "account-id": text,
  // As `aws eks update-kubeconfig` writes them.
  "cluster-id": text,
  role: text,
  output: text,
  help: { type: "boolean", short: "h" },
} as const;

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. To specify.*/s, ""));
  }
}

export function parseInvocation(args: string[]): Invocation {
  const { values, positionals } = parse(args);
  const command = positionals.join(" ");
  if (values.help) return { command: "help" };
  if (command === "gcp") {
    if (Object.keys(values).length > 0) throw new UsageError("gcp takes no options");
    return { command };
  }
  if (!["aws", "eks get-token", "aws-credentials"].includes(command)) {
    throw new UsageError(command ? `"${command}" is not a command` : "name a cloud: aws or gcp");
  }
  // Templates leave unused options empty.
  const clusterName = values["cluster-name"] || values["cluster-id"];
  const roleArn = values["role-arn"] || values.role || undefined;
  const externalId = values["external-id"] || undefined;
  const sessionName = values["session-name"] || undefined;
  if (!roleArn && (externalId || sessionName)) {
    throw new UsageError("--external-id and --session-name need --role-arn");
  }
  const identity = {
    region: values.region || undefined,
    profile: values.profile || undefined,
    accountId: values["account-id"] || undefined,
    roleArn,
    externalId,
    sessionName,
  };
  if (command === "aws-credentials") {
    if (clusterName) throw new UsageError("aws-credentials takes no --cluster-name");
    return { command, ...identity };
  }
  if (!clusterName) throw new UsageError("--cluster-name is missing");
  return { command: "aws", clusterName, ...identity };
}
