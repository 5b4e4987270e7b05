/** Runs a keyturn command with --json, and adds its exit status to what it printed. */
export async function json(workspace, line, options = {}) {
  const result = await workspace.keyturn([...line.split(" "), "--json"], {
    reject: false,
    ...options,
  });
  expect(result.all).not.toMatch(/eyJ|PRIVATE KEY/);
  return { exitCode: result.exitCode, ...JSON.parse(result.stdout) };
}

/** What `keyturn verify` finds wrong, by name, each with its remedy. */
export async function faults(workspace, stack = "") {
  const { exitCode, results, error } = await json(workspace, `verify ${stack}`.trim());
  expect(error).toBeUndefined();
  const failed = results.filter(({ ok }) => !ok);
  expect([exitCode, results.length > 0]).toEqual([failed.length > 0 ? 1 : 0, true]);
  return Object.fromEntries(
    failed.map(({ name, problem, remedy }) => [name, `${problem}: ${remedy}`]),
  );
}

/** Each row of `keyturn status`, as its name and its status. */
export async function statuses(workspace) {
  return (await json(workspace, "status")).rows.map(({ name, status }) => `${name} ${status}`);
}

/** Runs the command that keyturn printed for finishing a job, without the question. */
export const finish = (workspace, command) =>
  json(workspace, `${command.replace("keyturn ", "")} --yes`);
