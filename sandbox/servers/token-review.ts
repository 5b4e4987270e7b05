import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfigFor } from "../../engine/clients/kubeconfig";
import type { Sandbox } from "../sandbox";
import { serve } from "./http";

/**
 * Serves token reviews, and returns the API server's flags for them. `identify` gives a token's user,
 * who is an administrator, or throws.
 */
export async function startTokenReview(
  sandbox: Sandbox,
  identify: (token: string) => Promise<string>,
): Promise<string[]> {
  const server = await serve(sandbox, async (_, body) => {
    const review = JSON.parse(body) as { spec: { token: string } };
    const status = await identify(review.spec.token).then(
      (username) => ({ authenticated: true, user: { username, groups: ["system:masters"] } }),
      () => ({ authenticated: false }),
    );
    return { body: { ...review, status } };
  });
  const file = join(sandbox.folder("token-review"), "kubeconfig");
  writeFileSync(file, kubeconfigFor({ server }, {}));
  return [
    `--authentication-token-webhook-config-file=${file}`,
    "--authentication-token-webhook-version=v1",
    "--authentication-token-webhook-cache-ttl=0s",
  ];
}
