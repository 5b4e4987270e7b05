import { install } from "../../sandbox/toolsets";

// Before any test's clock starts.
export default async function installSandbox() {
  for (const toolset of ["servers", "aws-tools"]) await install(toolset);
}
