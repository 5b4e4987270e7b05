import { createHash } from "node:crypto";
import { API_PATH_KEY } from "../../../lib/pepr/facts";
import type { Kind } from "../kind";
import { readHooks, readSecret } from "../webhook-objects";

interface RealPath {
  /** What the pods are given. */
  readonly inSecret?: string;
  /** What each hook calls. */
  readonly called: (string | undefined)[];
}

/** The secret last segment of a Pepr module's URLs: the hash of a key that serves no other purpose. */
export const apiPath: Kind<"api-path", string, RealPath> = {
  title: "API path",
  revokes: true,

  recorded: (state) =>
    state
      .instances<{ private_key_pem: string }>("tls_private_key")
      .map(({ address, attributes }) => ({
        resources: { issuer: [address] },
        facts: {},
        held: createHash("sha256").update(attributes.private_key_pem).digest("hex"),
      })),

  async observe({ facts: { served } }, systems) {
    if (!served) return undefined;
    const [secret, hooks] = await Promise.all([
      readSecret(served, systems),
      readHooks(served, systems),
    ]);
    return {
      inSecret: secret[API_PATH_KEY],
      called: hooks.map(({ service }) => service?.path?.split("/").at(-1)),
    };
  },

  compare({ recorded }, { inSecret, called }, { deploy: remedy }) {
    const findings = [
      !inSecret && { problem: "has no API path in the cluster", remedy },
      called.some((path) => path !== inSecret) && {
        problem: "is called at another API path than its pods have",
        remedy,
      },
      recorded.some(({ held }) => held !== inSecret) && {
        problem: "has another API path in the cluster than in the state",
        remedy,
        fromRecord: true,
      },
    ];
    return [{ neverExpires: true, findings: findings.filter((each) => each !== false) }];
  },

  step: () => ({ by: 1 }),
};
