import execa from "execa";
import { KEYTURN } from "../../sandbox/workspace";

/** Runs the built program with no PATH, so that it can find no Terraform. */
export const keyturn = (cwd, args, env = {}) =>
  execa(process.execPath, [KEYTURN, ...args], { cwd, env, extendEnv: false, reject: false });
