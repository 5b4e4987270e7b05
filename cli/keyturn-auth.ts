import { writeSync } from "node:fs";
import { parseInvocation, USAGE, UsageError } from "./auth/arguments";
import { awsSession } from "./auth/aws-credentials";
import { eksToken } from "./auth/eks-token";
import { execCredential, requestedVersion } from "./auth/exec-credential";
import { gkeToken } from "./auth/gke-token";
import { processCredentials } from "./auth/process-credentials";

async function answer(): Promise<string> {
  const invocation = parseInvocation(process.argv.slice(2));
  if (invocation.command === "help") return USAGE;
  if (invocation.command === "aws-credentials") {
    return processCredentials(await awsSession(invocation));
  }
  const token =
    invocation.command === "aws"
      ? eksToken(invocation.clusterName, await awsSession(invocation))
      : await gkeToken();
  return execCredential(requestedVersion(process.env.KUBERNETES_EXEC_INFO), token);
}

// Exits at once, so that no idle connection keeps kubectl waiting.
answer().then(
  (output) => {
    writeSync(1, `${output}\n`);
    process.exit(0);
  },
  (error: Error) => {
    const misused = error instanceof UsageError;
    writeSync(2, `keyturn-auth: ${error.message}\n${misused ? `\n${USAGE}\n` : ""}`);
    process.exit(misused ? 2 : 1);
  },
);
