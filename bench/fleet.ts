import { installReleased } from "../__tests__/support/released";
import type { Sandbox } from "../sandbox/sandbox";
import { Deployment, emptyPlan, fullApply } from "./deployment";
import type { Servers } from "./deployment";
import { timeRevocation } from "./holders";
import { median, report } from "./measure";
import type { Options } from "./options";

const ROUNDS = 3;
const CDKTF_DEPLOY = "`cdktf deploy '*'`";
const revoke = (stack: string): string => `rotate ${stack} u0 --revoke --apply --yes`;

/** The released version takes no pattern. It gets a project of its own, which it has deployed. */
async function revokeOneByOne(sandbox: Sandbox, servers: Servers, users: number) {
  const released = new Deployment(sandbox, servers, "released", users);
  released.workspace.use(await installReleased());
  await released.prepareForTerraform();
  await released.terraform(fullApply)();
  return timeRevocation(released.sites, ["u0"], async () => {
    for (const stack of released.stacks) await released.keyturn(revoke(stack))();
  });
}

export async function benchFleet(sandbox: Sandbox, options: Options): Promise<void> {
  const { clusters: count = 20, users = 10, baselines } = options;
  const [clusters, vault] = await Promise.all([sandbox.startFleet(count), sandbox.startVault()]);
  const servers = { clusters, vault };
  const fleet = new Deployment(sandbox, servers, "acme", users);
  const job = (name: string): string => `${name}, ${count} × ${users} users`;
  const deploy = fleet.keyturn("deploy --yes");
  const cdktfDeploy = (): Promise<unknown> => fleet.workspace.cdktf("deploy", "*");

  report([job("First `deploy`"), await fleet.timeFirstDeploy(deploy)]);
  if (baselines) await fleet.prepareForTerraform();
  report(
    [
      job("`plan` unchanged"),
      await median(ROUNDS, () => fleet.timeHarmless(fleet.keyturn("plan --check"))),
    ],
    baselines && [
      "`terraform plan`, two at a time",
      await fleet.timeHarmless(fleet.terraform(emptyPlan)),
    ],
    10,
  );
  report(
    [job("`deploy` unchanged"), await median(ROUNDS, () => fleet.timeHarmless(deploy))],
    baselines && [CDKTF_DEPLOY, await fleet.timeHarmless(cdktfDeploy)],
    20,
  );
  report(
    [job("`deploy` of one new user"), await median(ROUNDS, () => fleet.timeNewcomer(deploy))],
    baselines && [CDKTF_DEPLOY, await fleet.timeNewcomer(cdktfDeploy)],
    8,
  );

  const ours = await timeRevocation(fleet.sites, ["u0"], fleet.keyturn(revoke("*")));
  const theirs = baselines && (await revokeOneByOne(sandbox, servers, users));
  const oneByOne = "released version, a command each";
  report(
    [job("`--revoke` of one person until dead everywhere"), ours.dead],
    theirs && [oneByOne, theirs.dead],
    15,
  );
  report(["The same until reissued", ours.reissued], theirs && [oneByOne, theirs.reissued], 2);
  report([job("`plan` with one drifted account"), await fleet.timeDriftedPlan()]);
}
