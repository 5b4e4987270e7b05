import execa from "execa";
import { delimiter, join } from "node:path";
import { runProgram } from "../stacks/config/errors";
import { install } from "./toolsets";

// Runs the example and the unit tests on the other supported versions of Node.
void runProgram(async () => {
  for (const toolset of ["node22", "node24"] as const) {
    const PATH = [join(await install(toolset), "bin"), process.env.PATH].join(delimiter);
    // The first line loads the native module that `cdktf deploy` needs.
    const script = `node -p 'require("@cdktf/node-pty-prebuilt-multiarch"), process.version' && npm start && npm test -- --ci`;
    await execa("sh", ["-c", script], { env: { PATH }, stdio: "inherit" });
  }
});
