import { execa } from "execa";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { install } from "../../sandbox/toolsets";
import { hasReleasedCommit, installReleased } from "./released";

// Before any test's clock starts.
export default async function installSandbox() {
  for (const toolset of ["servers", "aws-tools", "team-tools"]) await install(toolset);
  const cwd = join(__dirname, "..", "..", "examples", "policy");
  if (!existsSync(join(cwd, "node_modules"))) await execa("npm", ["ci"], { cwd });
  if (hasReleasedCommit()) await installReleased();
}
