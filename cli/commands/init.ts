import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { DEFAULT_FILE } from "../../stacks/config/project";

const STARTER = `# yaml-language-server: $schema=./node_modules/keyturn/dist/keyturn.schema.json
# Every key is in node_modules/keyturn/docs/reference.md. No secret belongs here.
name: acme # the accounts live in the namespace acme-access

clusters:
  main:
    # Say which cluster this is: eks, gke, ovh, or kubeconfig: { path: ~/.kube/config, context: main }
    eks: { name: main, region: eu-west-1 }
    access: # delivered to the Vault in VAULT_ADDR, under secret/aws/platform/team-a/<user>
      cloudAccount: platform
      requesterId: team-a
      users:
        alice: { clusterRole: view, namespaces: [default], version: 1 }
`;

const IGNORED = ["node_modules/", "cdktf.out*/", ".keyturn/", "*.tfstate", "*.tfstate.*"];

function cdktfJson(): string {
  // Not npx, which takes longer to start than keyturn does to finish.
  const app = "node node_modules/keyturn/bin/main.js";
  const settings = {
    language: "typescript",
    app,
    projectId: randomUUID(),
    sendCrashReports: "false",
  };
  return `${JSON.stringify(settings, null, 2)}\n`;
}

export function init(): void {
  const files = {
    [DEFAULT_FILE]: STARTER,
    "cdktf.json": cdktfJson(),
    ".gitignore": `${IGNORED.join("\n")}\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    const exists = existsSync(name);
    if (!exists) writeFileSync(name, text, { flag: "wx" });
    console.log(`${exists ? "Kept " : "Wrote"} ${name}`);
  }
  const present = readFileSync(".gitignore", "utf8").split(/\r?\n/);
  const missing = IGNORED.filter((line) => !present.includes(line));
  if (missing.length > 0) console.log(`Add these to .gitignore: ${missing.join(" ")}`);
  console.log(`Next: edit ${DEFAULT_FILE}, then run "npx keyturn synth".`);
}
