import { parse } from "yaml";
import type { Sandbox } from "../sandbox/sandbox";
import { startPostgres } from "../sandbox/servers/postgres";
import { Workspace } from "../sandbox/workspace";
import { outwaitTokenCache } from "./holders";
import { fleet } from "./inputs";
import { medians, report, time } from "./measure";
import type { Work } from "./measure";
import type { Options } from "./options";
import { plainHcl } from "./plain-hcl";

const STACK = "c0-access";
const ROUNDS = 3;

interface Fleet {
  readonly clusters: { c0: { access: { users: Record<string, object> } } };
}

/** A job that rotates another user each time, starting with the one of that number. */
function rotating(workspace: Workspace, first: number, ...flags: string[]): Work {
  let user = first;
  return () => workspace.keyturn(["rotate", STACK, `u${user++}`, "--apply", "--yes", ...flags]);
}

/** The rotations that change more than a plain token's, or that read what exists first. */
async function benchOtherRotations(workspace: Workspace, plainRotate: Work): Promise<void> {
  const config = parse(workspace.read()) as Fleet;
  const { users } = config.clusters.c0.access;
  for (let round = 0; round < ROUNDS; round++) {
    Object.assign(users[`u${ROUNDS + round}`] ?? {}, { rotation: "overlap", version: 2 });
    Object.assign(users[`u${2 * ROUNDS + round}`] ?? {}, { expiresAfter: "1d" });
  }
  await (await workspace.synth(STACK, config)).apply();
  const { plain, ...ours } = await medians(ROUNDS, {
    "with `--revoke`": rotating(workspace, 0, "--revoke"),
    "for an `overlap` user": rotating(workspace, ROUNDS),
    "for an expiring token": rotating(workspace, 2 * ROUNDS),
    plain: plainRotate,
  });
  for (const [kind, seconds] of Object.entries(ours)) {
    report([`The same ${kind}`, seconds], ["full apply of plain HCL", plain]);
  }
}

/** keyturn and plain HCL on the same servers, each ready for its first apply. */
async function contenders(sandbox: Sandbox, users: number, backend: "local" | "pg") {
  const [cluster] = await Promise.all([sandbox.startKubernetes(), sandbox.startVault()]);
  const plain = await plainHcl(sandbox, cluster, users, backend);
  const workspace = new Workspace(sandbox);
  const terraform = await workspace.synth(STACK, {
    ...fleet(1, users, { kubeconfig: { path: cluster.kubeconfig } }),
    ...(backend === "pg" && { state: { postgres: {} } }),
  });
  await terraform.init();
  return { plain, workspace, terraform };
}

/** Nobody has used the old token in the last 10 s, so the API server's cache does not count. */
export async function benchSmall(sandbox: Sandbox, { users = 10 }: Options): Promise<void> {
  const { plain, workspace, terraform } = await contenders(sandbox, users, "local");
  const first = { ours: await time(() => terraform.apply()), plain: await time(plain.apply) };
  const times = await medians(ROUNDS, {
    rotate: rotating(workspace, 0),
    verify: () => workspace.keyturn(["verify"]),
    status: () => workspace.keyturn(["status"]),
    plainRotate: plain.rotate,
    plan: () => terraform.raw(["plan", "-detailed-exitcode"]),
    plainPlan: plain.plan,
    pause: outwaitTokenCache,
  });
  const job = (name: string): string => `${name}, ${users} users`;
  report([job("First apply"), first.ours], ["plain HCL", first.plain]);
  report([job("Empty plan"), times.plan], ["plain HCL", times.plainPlan]);
  report(
    [job("`rotate --apply` of one"), times.rotate],
    ["full apply of plain HCL", times.plainRotate],
  );
  await benchOtherRotations(workspace, plain.rotate);
  report([job("`verify`"), times.verify], ["`terraform plan`", times.plan]);
  report([job("`status`"), times.status], ["`terraform plan`", times.plan]);
}

/** A team's state. Terraform writes that only now and then, so jobs on every user are timed here. */
export async function benchSharedState(sandbox: Sandbox, { users = 500 }: Options): Promise<void> {
  await startPostgres(sandbox);
  const { plain, workspace, terraform } = await contenders(sandbox, users, "pg");
  const compare = async (job: string, rounds: number, ours: Work, theirs: Work): Promise<void> => {
    const times = await medians(rounds, { ours, theirs });
    report([`${job}, ${users} users in PostgreSQL`, times.ours], ["plain HCL", times.theirs]);
  };
  const keyturn =
    (...args: string[]): Work =>
    () =>
      workspace.keyturn([...args, "--yes"]);
  await compare("First apply", 1, () => terraform.apply(), plain.apply);
  await compare("`rotate --apply` of one", ROUNDS, rotating(workspace, 0), plain.rotate);
  await compare(
    "`--all --revoke`",
    1,
    keyturn("rotate", STACK, "--all", "--revoke", "--apply"),
    plain.rotateAll,
  );
  await compare("`remove`", 1, keyturn("remove", STACK), plain.destroy);
}
