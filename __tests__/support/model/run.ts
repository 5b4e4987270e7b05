import { converge } from "./commands";
import { expectIntact, plantInside, plantOutside } from "./foreign";
import { expectAsInFile } from "./rights";
import { STEPS } from "./steps";
import { World } from "./world";

const WEIGHTS = Object.fromEntries(Object.entries(STEPS).map(([sort, [weight]]) => [sort, weight]));

/** What must hold after any step. Resolves to whether `verify` passed. */
async function check(world) {
  await world.tokens.gather();
  await world.tokens.expectDeadRefused();
  await expectIntact(world);
  // After a remove, the project starts again.
  if (!world.file.access) world.file.write(world.file.texts.at(-1));
  const { ok } = await world.keyturn("verify");
  if (ok) await expectAsInFile(world);
  return ok;
}

/** Deploys, draws the steps, and converges. `count` is told of each step, and whether it took effect. */
export async function runSeed(live, seed, steps, count) {
  const world = await World.create(live, seed);
  const { random, log } = world;
  try {
    await plantOutside(world);
    await converge(world);
    // Without these, a remove deletes the namespace.
    if (random.fraction() < 0.6) await plantInside(world);
    for (let number = 1; number <= steps; number++) {
      const sort = random.weighted(WEIGHTS);
      log.push(`${number}. ${sort}`);
      count(sort, await STEPS[sort][1](world));
      count("(verify)", await check(world));
    }
    log.push("At the end:");
    await converge(world);
    await check(world);
    await world.tokens.expectDeadRefused({ last: true });
  } catch (error) {
    const again = `MODEL_SEEDS=${seed} MODEL_STEPS=${steps}`;
    throw new Error(`${error.message}\n${again}\n${log.join("\n")}`, { cause: error });
  } finally {
    if (process.env.MODEL_LOG) process.stderr.write(`Seed ${seed}:\n${log.join("\n")}\n`);
  }
}
