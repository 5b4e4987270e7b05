import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KEYTURN } from "../../sandbox/workspace";
import { faults, json } from "../support/commands";
import { accessProject, clusterAndVault, editor, useSandbox } from "../support/live";

const live = useSandbox(clusterAndVault);

/** Rotates alice under the mishap, and expects the printed command to put all in order once that is mended. */
async function recovers(name, mishap, mend = () => undefined) {
  const project = accessProject(live, name);
  const { workspace } = project;
  await project.deploy({ users: { alice: editor(), bob: editor() } });
  const env = { ...mishap(workspace.dir), TF_LOG: "debug" };
  // json() also makes sure that nothing which was printed holds a token.
  const result = await json(workspace, "rotate lab-access alice --apply --yes", { env });
  expect([result.exitCode, result.error]).toEqual([
    1,
    expect.not.stringMatching(/lineage|DEBUG|push errored/),
  ]);

  mend(workspace.dir);
  const next = result.next.replace(/(^| )keyturn /, ` node ${KEYTURN} `);
  await workspace.exec("sh", ["-c", `${next} --yes`]);
  expect([await faults(workspace), await project.terraform.changes()]).toEqual([{}, []]);
  return result;
}

test.concurrent("what Terraform cannot write of a local state, keyturn saves", async () => {
  const { error } = await recovers("cramped", (dir) => {
    // To Terraform, a limit on the size of its files is a full disk.
    const cramped = join(dir, "cramped");
    const binary = live.sandbox.env.TERRAFORM_BINARY_NAME ?? "terraform";
    writeFileSync(cramped, `#!/bin/sh\nulimit -f 4\nexec ${binary} "$@"\n`, { mode: 0o755 });
    return { TERRAFORM_BINARY_NAME: cramped };
  });
  expect(error).toContain("keyturn has saved the state");
});

test.concurrent("a state that cannot be saved at all is kept in a private file", async () => {
  const backup = (dir) => join(dir, ".keyturn", "state", "lab-access.tfstate.backup");
  const mend = (dir) => rmSync(backup(dir), { recursive: true, force: true });
  const block = (dir) => (mend(dir), mkdirSync(backup(dir)), {});
  const { error, next } = await recovers("full", block, mend);
  expect(error).toContain("could not save its state");
  expect(statSync(/^cp (\S+)/.exec(next)[1]).mode & 0o077).toBe(0);
});
