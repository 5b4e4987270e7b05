import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { LOOPBACK } from "./ports";

/** Nothing listens on the discard port, so a stray request fails on this machine. */
const NOWHERE = `http://${LOOPBACK}:9`;

export const FAKE_AWS_KEYS = {
  AWS_ACCESS_KEY_ID: "AKIASANDBOXSANDBOX00",
  AWS_SECRET_ACCESS_KEY: "sandbox-secret-that-opens-nothing",
};

/** Built from nothing, so that no kubeconfig, Vault token or cloud key of the user's gets in. */
export function isolatedEnvironment(dir: string, prefix: string): Record<string, string> {
  const home = join(dir, "home");
  const terraformrc = join(dir, "terraformrc");
  mkdirSync(home);
  const mirror = JSON.stringify(join(prefix, "plugins"));
  writeFileSync(
    terraformrc,
    `provider_installation {\n  filesystem_mirror { path = ${mirror} }\n}\n`,
  );
  return {
    HOME: home,
    PATH: [join(prefix, "bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    TF_CLI_CONFIG_FILE: terraformrc,
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "true",
    HTTP_PROXY: NOWHERE,
    HTTPS_PROXY: NOWHERE,
    // Services have loopback addresses here.
    NO_PROXY: `${LOOPBACK},localhost,.svc`,
    ...FAKE_AWS_KEYS,
    AWS_ENDPOINT_URL: NOWHERE,
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
  };
}
