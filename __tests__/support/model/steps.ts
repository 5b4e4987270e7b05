import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { apply, converge, deploy, remove, rotate } from "./commands";
import { drift } from "./drift";
import { cast, demote } from "./file";

/** Each step resolves to whether it took effect: a command may well refuse, or fail. */

const someone = ({ random, file }) => random.pick(Object.keys(file.holders));

function edit(world) {
  const { random, file, namespaces } = world;
  const everyone = cast(namespaces);
  const told = file.edit(({ users, admin }) => {
    const present = Object.keys(users);
    const missing = Object.keys(everyone).filter((name) => !users[name]);
    const some = present.length > 0 ? 2 : 0;
    const sort = random.weighted({
      add: missing.length > 0 ? 2 : 0,
      drop: some,
      demote: some,
      raise: 2,
    });
    const name = random.pick({ add: missing, raise: [...present, "admin"] }[sort] ?? present);
    if (sort === "add") users[name] = { ...everyone[name], version: file.fresh(name) };
    if (sort === "drop") Reflect.deleteProperty(users, name);
    if (sort === "demote") demote(users[name], namespaces);
    if (sort === "raise") (users[name] ?? admin).version++;
    return `${sort} ${name}`;
  });
  world.tell(told);
  return true;
}

/** Each with about how many seconds it takes, within which a kill falls. */
const COMMANDS = {
  deploy: [5, deploy],
  apply: [3, apply],
  rotate: [4, (world) => rotate(world, someone(world))],
  revoke: [5, (world) => rotate(world, `${someone(world)} --revoke`)],
  "revoke all": [18, (world) => rotate(world, "--all --revoke")],
  remove: [5, remove],
};

/** A deploy is given something to do first. */
function someCommand(world) {
  const sort = world.random.pick([...Object.keys(COMMANDS), "deploy", "apply"]);
  if (sort === "deploy" || sort === "apply") edit(world);
  return COMMANDS[sort];
}

/** As docs/state.md says. */
function restoreIfCutShort({ stateFile }) {
  const backup = `${stateFile}.backup`;
  try {
    JSON.parse(readFileSync(stateFile, "utf8"));
  } catch {
    if (existsSync(backup)) copyFileSync(backup, stateFile);
    else rmSync(stateFile, { force: true });
  }
}

async function kill(world) {
  const [seconds, command] = someCommand(world);
  world.killAfter = world.random.fraction() * seconds * 1000;
  const { killed } = await command(world);
  world.killAfter = undefined;
  if (!killed) return false;
  world.stateInDoubt = true;
  // It would go stale after 30 s.
  rmSync(join(world.workspace.dir, ".keyturn", "locks"), { recursive: true, force: true });
  restoreIfCutShort(world);
  return true;
}

const during = (outage) => (world) =>
  outage(world, async () => {
    await someCommand(world)[1](world);
    const hasHolders = world.file.access !== undefined;
    if (hasHolders && (await world.keyturn("verify")).ok) throw new Error("verify passes blind");
    return true;
  });

const plainly = (sort) => async (world) => (await COMMANDS[sort][1](world)).exitCode === 0;

/** Each with how likely it is. */
export const STEPS = {
  edit: [8, edit],
  deploy: [6, plainly("deploy")],
  apply: [4, plainly("apply")],
  rotate: [3, plainly("rotate")],
  revoke: [2, plainly("revoke")],
  "revoke all": [1, plainly("revoke all")],
  remove: [1, plainly("remove")],
  "stale checkout": [
    2,
    ({ file, random }) => {
      file.write(random.pick(file.texts));
      return true;
    },
  ],
  "lost state": [
    1,
    (world) => {
      rmSync(dirname(world.stateFile), { recursive: true, force: true });
      return (world.stateInDoubt = true);
    },
  ],
  kill: [5, kill],
  "Vault down": [1, during(({ vault }, work) => vault.whileSealed(work))],
  "cluster down": [1, during(({ relay }, work) => relay.whileClosed(work))],
  drift: [4, drift],
  // Or a long run would spend most of its steps on refusals.
  converge: [3, (world) => converge(world).then(() => true)],
};
