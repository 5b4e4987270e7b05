import { install } from "../../sandbox/toolsets";

// Before any test's clock starts.
export default async function installSandbox() {
  await install("servers");
}
