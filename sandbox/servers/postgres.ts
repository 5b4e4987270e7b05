import { join } from "node:path";
import { freePort, LOOPBACK } from "../ports";
import type { Sandbox } from "../sandbox";
import { install } from "../toolsets";

/** PostgreSQL refuses to run as root. In a user namespace of its own, root is nobody. */
const UNPRIVILEGED = process.getuid?.() === 0 ? ["unshare", "--user"] : ["env"];

/** Starts a PostgreSQL, and gives Terraform its address. */
export async function startPostgres(sandbox: Sandbox): Promise<void> {
  const bin = join(await install("team-tools"), "bin");
  const [data, port] = [sandbox.folder("postgres"), String(await freePort())];
  const [wrapper = "env", ...flags] = UNPRIVILEGED;
  const initdb = [join(bin, "initdb"), "--no-sync", "--auth=trust", "--username=keyturn", data];
  await sandbox.exec(wrapper, [...flags, ...initdb]);
  await sandbox.processes.start({
    command: [
      ...UNPRIVILEGED,
      join(bin, "postgres"),
      "-F",
      "-D",
      data,
      "-h",
      LOOPBACK,
      "-p",
      port,
      "-k",
      "",
    ],
    ready: () => sandbox.exec(join(bin, "pg_isready"), ["-h", LOOPBACK, "-p", port]),
  });
  sandbox.env.PG_CONN_STR = `postgres://keyturn@${LOOPBACK}:${port}/postgres?sslmode=disable`;
}
