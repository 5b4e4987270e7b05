import { execaSync } from "execa";

/** Git with none of the user's settings. */
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };

export const git = (cwd, ...args) =>
  execaSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
    cwd,
    env: GIT_ENV,
    extendEnv: false,
  }).stdout;

/** Makes the folder a repository if it is none, and commits all that is in it. */
export function commitAll(dir) {
  git(dir, "init");
  git(dir, "add", "--all");
  git(dir, "commit", "--allow-empty", "--message", "before");
  return dir;
}
