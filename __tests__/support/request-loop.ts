import { waitFor } from "../../engine/clients/wait";

/** Makes requests until stopped. `attempt` resolves to a reason when one fails. */
export function requestLoop(attempt) {
  const failures = [];
  let count = 0;
  let running = true;
  const loop = (async () => {
    while (running) {
      const failure = await attempt().catch((error) => error.message);
      if (failure) failures.push(failure);
      count += 1;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  })();
  /** Lets some requests meet the present state, and gives the failures since the last call. */
  const failuresSoFar = async () => {
    const target = count + 15;
    await waitFor("the loop", () => count >= target);
    return failures.splice(0);
  };
  const stop = () => {
    running = false;
    return loop;
  };
  return { failuresSoFar, stop };
}
