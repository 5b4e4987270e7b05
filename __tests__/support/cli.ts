import { execa } from "execa";
import { KEYTURN } from "../../sandbox/workspace";

const NO_LOOKUPS = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };

/** Runs the built program with no PATH, so that it can find no Terraform. */
export const keyturn = (cwd, args, env = {}) =>
  execa(process.execPath, [KEYTURN, ...args], {
    cwd,
    env: { ...NO_LOOKUPS, ...env },
    extendEnv: false,
    reject: false,
  });
