import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { VaultProvider } from "@cdktf/provider-vault/lib/provider";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { TeamAccess } from "./team-access";

const app = new App();
const stack = new TerraformStack(app, "teams");
new KubernetesProvider(stack, "kubernetes");
new VaultProvider(stack, "vault");

new TeamAccess(stack, "shop", {
  team: "shop",
  server: new TerraformVariable(stack, "server", { type: "string" }).stringValue,
  caData: new TerraformVariable(stack, "ca_data", { type: "string" }).stringValue,
  members: { alice: 1, ci: 4 },
});
app.synth();
