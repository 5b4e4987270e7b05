import { join } from "node:path";
import { lock } from "proper-lockfile";
import type { Place } from "../stacks/config/project";
import { makePrivateFolder } from "../stacks/folders";

const WAIT_UP_TO_AN_HOUR = { retries: 18_000, factor: 1, minTimeout: 200 };

/** Runs the work while no other keyturn on this machine holds the project's lock of that name. */
export async function locked<T>(
  project: Place,
  name: string,
  work: () => T | Promise<T>,
): Promise<T> {
  const path = join(makePrivateFolder(project, "locks"), name);
  const release = await lock(path, { realpath: false, stale: 30_000, retries: WAIT_UP_TO_AN_HOUR });
  try {
    return await work();
  } finally {
    await release();
  }
}
