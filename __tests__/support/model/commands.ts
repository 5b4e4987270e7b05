import { STACK } from "./world";

/** Each runs a command, notes which tokens its answer calls dead, and resolves to that answer. */

/** After a whole deploy, only the file's holders have tokens, and only of the file's versions. */
function callUnwantedDead({ file: { holders }, tokens }, by) {
  tokens.callDead(by, ({ holder, version }) => {
    const wanted = holders[holder];
    return !wanted || version < wanted.version - (wanted.rotation === "overlap" ? 1 : 0);
  });
}

export async function deploy(world, flags = "") {
  const result = await world.keyturn(`deploy --yes${flags}`);
  if (result.exitCode !== 0) return result;
  callUnwantedDead(world, "deploy");
  world.stateInDoubt = false;
  return result;
}

export async function apply(world) {
  // A kill is meant for the apply.
  const { killAfter } = world;
  world.killAfter = undefined;
  const synth = await world.run("synth", (options) => world.workspace.keyturn(["synth"], options));
  world.tell(synth.stderr);
  if (synth.exitCode !== 0) return synth;
  await world.terraform("init");
  world.killAfter = killAfter;
  const result = await world.terraform("apply -auto-approve");
  if (result.exitCode === 0 && !world.stateInDoubt) callUnwantedDead(world, "terraform apply");
  return result;
}

export async function rotate(world, what) {
  const line = `rotate ${STACK} ${what} --apply --yes`;
  const result = await world.keyturn(line);
  if (!result.applied && !result.revoked) return result;
  if (what === "--all --revoke") world.tokens.callDead(line, () => true);
  for (const { name, to, oldStillWorks } of result.rotated) {
    const spared = oldStillWorks && !what.includes("--revoke") ? to - 1 : to;
    world.tokens.callDead(line, ({ holder, version }) => holder === name && version < spared);
  }
  return result;
}

export async function remove(world) {
  const result = await world.keyturn("remove lab --yes");
  if (result.exitCode === 0) world.tokens.callDead("remove", () => true);
  return result;
}

/** Takes keyturn's way through whatever has happened, which must end in a deploy and a `verify` that pass. */
export async function converge(world) {
  for (const undo of world.undo.splice(0)) await undo();
  world.file.catchUp();
  let result = await deploy(world);
  if (result.error?.includes("--clear-strays")) result = await deploy(world, " --clear-strays");
  if (result.exitCode !== 0) throw new Error(`no way through: ${result.error}`);
  await world.tokens.gather();

  const { ok, results } = await world.keyturn("verify");
  if (ok) return;
  // Only a rotation replaces an expiring token that has gone from Vault.
  for (const { name } of results.filter(({ remedy }) => remedy?.includes("keyturn rotate")))
    await rotate(world, name);
  if (!(await world.keyturn("verify")).ok) throw new Error("verify fails after its own remedies");
}
