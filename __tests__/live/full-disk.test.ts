import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KEYTURN } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";

const live = useSandbox(clusterAndVault);

test("a state that Terraform cannot write is kept private, and the printed command recovers", async () => {
  const project = accessProject(live, "full");
  const { workspace } = project;
  await project.deploy({ users: { alice: editor(), bob: editor() } });

  // To Terraform, a limit on the size of its files is a full disk.
  const cramped = join(workspace.dir, "cramped");
  const binary = live.sandbox.env.TERRAFORM_BINARY_NAME ?? "terraform";
  writeFileSync(cramped, `#!/bin/sh\nulimit -f 4\nexec ${binary} "$@"\n`, { mode: 0o755 });
  const env = { TERRAFORM_BINARY_NAME: cramped, TF_LOG: "debug" };
  // json() also makes sure that nothing which was printed holds a token.
  const { exitCode, error, next } = await json(workspace, "rotate lab-access alice --apply --yes", {
    env,
  });
  expect([exitCode, error]).toEqual([1, expect.stringContaining("could not save its state")]);
  expect(error).not.toMatch(/lineage|DEBUG|push errored/);
  expect(statSync(/^cp (\S+)/.exec(next)[1]).mode & 0o077).toBe(0);

  await workspace.exec("sh", ["-c", `${next.replace(" keyturn ", ` node ${KEYTURN} `)} --yes`]);
  expect([await faults(workspace), await project.terraform.changes()]).toEqual([{}, []]);
});
