import assert from "node:assert/strict";
import type { Sandbox } from "../sandbox/sandbox";
import { Deployment, emptyPlan, fullApply } from "./deployment";
import type { Servers } from "./deployment";
import { accountsOf, expectIssued, survivorsOf, timeRevocation } from "./holders";
import { median, report, time } from "./measure";
import type { Timing } from "./measure";
import type { Options } from "./options";
import { plainHcl } from "./plain-hcl";

const ROUNDS = 3;
const REISSUE_GOAL = 5;

async function firstApply(sandbox: Sandbox, servers: Servers, users: number): Promise<Timing> {
  const twin = new Deployment(sandbox, servers, "twin", users);
  await twin.prepareForTerraform();
  return ["`terraform apply`", await twin.timeFirstDeploy(twin.terraform(fullApply))];
}

/** Plain HCL gives every user a new account. It is stopped after `limit` seconds, if there is one. */
async function plainReissue(
  sandbox: Sandbox,
  { sites, users }: Deployment,
  limit?: number,
): Promise<Timing> {
  const site = { ...(sites[0] ?? assert.fail()), namespace: "plain-access", folder: "plain" };
  const plain = await plainHcl(sandbox, site.cluster, users.length, "local");
  await plain.applyInBatches();
  const accounts = await accountsOf([site], users);

  const apply = plain.rotateAll();
  const timer = limit && setTimeout(() => apply.kill("SIGINT"), limit * 1000);
  const seconds = await time(() =>
    apply.catch((error: unknown) => {
      if (!apply.nodeChildProcess.killed) throw error;
    }),
  ).finally(() => clearTimeout(timer));
  if (limit && apply.nodeChildProcess.exitCode !== 0) return ["plain HCL", limit, true];
  assert.equal((await survivorsOf(accounts)).length, 0, "plain HCL left old accounts");
  await expectIssued([site], users);
  return ["plain HCL", seconds];
}

/** One stack of many users. `withSlowBaselines` adds the two that take minutes. */
export async function benchLarge(
  sandbox: Sandbox,
  options: Options,
  withSlowBaselines = false,
): Promise<void> {
  const { users = 500, baselines, patient } = options;
  const slow = baselines && withSlowBaselines;
  const [cluster, vault] = await Promise.all([sandbox.startKubernetes(), sandbox.startVault()]);
  const servers = { clusters: [cluster], vault };
  const large = new Deployment(sandbox, servers, "acme", users);
  const job = (name: string): string => `${name}, ${users} users`;
  const deploy = large.keyturn("deploy --yes");
  const reading = (line: string): Promise<number> =>
    median(ROUNDS, () => large.timeHarmless(large.keyturn(line)));

  const first: Timing = [job("First `deploy`"), await large.timeFirstDeploy(deploy)];
  report(first);
  if (baselines) await large.prepareForTerraform();
  const plan: Timing | false = baselines && [
    "`terraform plan`",
    await large.timeHarmless(large.terraform(emptyPlan)),
  ];
  report([job("`plan` unchanged"), await reading("plan --check")], plan, 10);
  report([job("`status`"), await reading("status")], plan);
  report([job("`verify`"), await reading("verify")], plan, 1);

  const oneMore = await median(ROUNDS, () => large.timeNewcomer(deploy));
  const apply: Timing | false = baselines && [
    "full `terraform apply`",
    await large.timeNewcomer(large.terraform(fullApply), large.keyturn("synth")),
  ];
  report([job("`deploy` of one more"), oneMore], apply, 4);

  const rotate = (what: string, names: string[]): ReturnType<typeof timeRevocation> =>
    timeRevocation(large.sites, names, large.keyturn(`rotate c0-access ${what} --apply --yes`));
  report([job("`rotate --apply` of one"), (await rotate("u0", ["u0"])).reissued], apply, 3);
  const all = await rotate("--all --revoke", [...large.users, ...large.newcomers]);
  const reissue: Timing = [job("`--all --revoke` until all are reissued"), all.reissued];
  report([job("`--all --revoke` until all are dead"), all.dead], plan, 3);
  report(reissue);
  report([job("`plan` with one drifted account"), await large.timeDriftedPlan()]);

  // Last, so that their thousands of objects are not in keyturn's lists.
  if (!slow) return;
  report(first, await firstApply(sandbox, servers, users), 4);
  const limit = patient ? undefined : Math.ceil(REISSUE_GOAL * all.reissued);
  report(reissue, await plainReissue(sandbox, large, limit), REISSUE_GOAL);
}
