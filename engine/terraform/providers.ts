import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../../stacks/folders";
import { placeIn } from "../context";
import type { Context } from "../context";
import { locked, PROVIDERS_LOCK } from "../locks";
import { CONFIGURATION_FILE } from "./configuration";
import type { Configuration } from "./configuration";
import { terraform } from "./run";
import type { RunOptions } from "./run";

const LOCK_FILE = ".terraform.lock.hcl";

/** The first install of each set of providers. Once it has filled the cache, the others only read that. */
const firsts = new Map<string, Promise<unknown>>();

export function copyLockFile(from: string, to: string): void {
  if (existsSync(join(from, LOCK_FILE))) copyFileSync(join(from, LOCK_FILE), join(to, LOCK_FILE));
}

/** Runs `terraform init`, through a cache that all stacks share. `home` keeps the lock file. */
export async function installProviders(
  context: Context,
  home: string,
  options: RunOptions,
): Promise<void> {
  const { dir } = options;
  const cache = context.env.TF_PLUGIN_CACHE_DIR || makePrivateFolder(placeIn(context), "providers");
  const env = {
    // Without this, a stack that has no lock file yet downloads again what the cache has.
    TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: "1",
    ...options.env,
    TF_PLUGIN_CACHE_DIR: cache,
  };
  const init = async (): Promise<void> => {
    mkdirSync(home, { recursive: true });
    copyLockFile(home, dir);
    await terraform(["init", "-reconfigure"], { ...options, env });
    // It only ever gains providers, which the next run must not have to look up again.
    copyLockFile(dir, home);
  };
  const read = (file: string): string =>
    existsSync(join(dir, file)) ? readFileSync(join(dir, file), "utf8") : "";
  const wanted = (JSON.parse(read(CONFIGURATION_FILE)) as Configuration).terraform;
  const key = JSON.stringify([cache, wanted?.required_providers, read(LOCK_FILE)]);

  // One that failed, as on a dead backend, may not have filled the cache.
  for (let first = firsts.get(key); first; first = firsts.get(key))
    if (await first) return locked(context, `${PROVIDERS_LOCK} of ${basename(home)}`, init);
  // Terraform's cache is not safe for two that write to it.
  const own = locked(context, PROVIDERS_LOCK, init);
  firsts.set(
    key,
    own.then(
      () => true,
      () => void firsts.delete(key),
    ),
  );
  return own;
}
