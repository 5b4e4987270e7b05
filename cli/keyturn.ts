import { Command, Option } from "commander";
import { KIND_NAMES, kindOf } from "../engine/kinds";
import { ACCEPTABLE } from "../lib/guards/acceptable";
import type { AwsIdentity } from "../stacks/config/aws-identity";
import { InputError, messageOf, runProgram } from "../stacks/config/errors";
import { checkUnused } from "./commands/check-unused";
import { deploy } from "./commands/deploy";
import type { DeployOptions } from "./commands/deploy";
import { dev } from "./commands/dev";
import type { DevOptions } from "./commands/dev";
import { init } from "./commands/init";
import { migrate } from "./commands/migrate";
import type { MigrateOptions } from "./commands/migrate";
import { plan } from "./commands/plan";
import type { PlanOptions } from "./commands/plan";
import { remove } from "./commands/remove";
import type { RemoveOptions } from "./commands/remove";
import { rotate } from "./commands/rotate";
import type { RotateOptions } from "./commands/rotate";
import { status } from "./commands/status";
import type { StatusOptions } from "./commands/status";
import { synth } from "./commands/synth";
import { verify } from "./commands/verify";
import type { VerifyOptions } from "./commands/verify";
import { printJson } from "./terminal";

const UNDEPLOYED = ["--undeployed", "stacks without a local state were never deployed"] as const;
const CLEAR_STRAYS = [
  "--clear-strays",
  "the state is lost: delete the accounts and entries that it lacks",
] as const;
const APP = ["--app <folder>", "your own synthesized cdktf app, such as cdktf.out"] as const;
const STACKS = ["[stack...]", "names, or patterns such as 'prod-*'; by default all"] as const;
const FULL = ["--full", "ask Terraform about all of every stack"] as const;
const TERRAFORM = ["--terraform", "also print Terraform's own plan"] as const;
const YES = ["-y, --yes", "do not ask"] as const;
const JSON_OUTPUT = ["--json", "print the result as JSON"] as const;

/** A caller that asked for JSON gets JSON, whatever went wrong. */
function failAsJson(error: unknown): void {
  // What follows -- belongs to the command that keyturn dev runs.
  if (process.argv.find((word) => word === "--json" || word === "--") !== "--json") return;
  printJson({ ok: false, error: messageOf(error), badInput: error instanceof InputError });
}

const program = new Command("keyturn")
  .description("Change one number and the thing rotates; change nothing and the plan is empty.")
  .addHelpText("after", "\nReads keyturn.yaml in this folder, or the file in KEYTURN_CONFIG.")
  .exitOverride(({ exitCode, message }) => {
    if (exitCode !== 0) failAsJson(new InputError(message));
    process.exit(exitCode === 0 ? 0 : 2);
  });

// Each action is wrapped, so that a command's code loads only when it runs.
program
  .command("init")
  .description("start a project in this folder")
  .action(() => init());

program
  .command("synth")
  .description("write the stacks to cdktf.out")
  .action(() => synth());

program
  .command("plan")
  .description("show what a deploy would change, gains of privilege first")
  .argument(...STACKS)
  .addOption(
    new Option(
      "--against <git-ref>",
      "only compare the file with that commit's; needs no credentials",
    ).conflicts(["full", "terraform"]),
  )
  .option("--check", "exit with 1 if anything would change")
  .option(...FULL)
  .option(...TERRAFORM)
  .option(...JSON_OUTPUT)
  .addOption(new Option("--markdown", "print it for a pull request").conflicts("json"))
  .action((stacks: string[], options: PlanOptions) => plan(stacks, options));

program
  .command("deploy")
  .description("plan the stacks, ask once, and apply them in order")
  .argument(...STACKS)
  .addOption(
    new Option("--accept <what...>", "deploy with another one than before, and pin that").choices(
      ACCEPTABLE,
    ),
  )
  .option(...FULL)
  .option(...TERRAFORM)
  .option(...CLEAR_STRAYS)
  .option(...YES)
  .option(...JSON_OUTPUT)
  .action((stacks: string[], options: DeployOptions) => deploy(stacks, options));

const kindFlags = KIND_NAMES.flatMap((kind) => {
  const { title } = kindOf({ kind });
  return title ? { kind, option: new Option(`--${kind}`, `rotate the ${title} instead`) } : [];
});

kindFlags
  .reduce((command, { option }) => command.addOption(option), program.command("rotate"))
  .description("raise versions in the file, and apply them")
  .argument("<stack>", "a name, or a pattern such as '*' for wherever the names are")
  .argument("[name...]", "users, admin, webhooks or certificates")
  .option("--all", "everything in the stack")
  .option("--revoke", "after a leak: leave no overlap, and rotate all that it could reach")
  .option("--apply", "apply the rotation, and nothing else")
  .option("--resume", "apply the versions that the file has, without raising them")
  .option(...YES)
  .option(...JSON_OUTPUT)
  .action((stack: string, names: string[], options: RotateOptions) => {
    const given = kindFlags.filter(({ option }) => option.attributeName() in options);
    return rotate(
      stack,
      names,
      given.map(({ kind }) => kind),
      options,
    );
  });

program
  .command("remove")
  .description("destroy a cluster's stacks or one stack, and take it out of the file")
  .argument("<cluster-or-stack>", "a name, or a pattern such as 'test-*'")
  .option("--forget", "only drop the record; destroy nothing")
  .option("--cluster-gone", "the cluster no longer exists: destroy what lies outside it")
  .option(...UNDEPLOYED)
  .option(...CLEAR_STRAYS)
  .option(...YES)
  .option(...JSON_OUTPUT)
  .action((target: string, options: RemoveOptions) => remove(target, options));

program
  .command("status")
  .description("list each credential and certificate, with its versions and expiry")
  .argument(...STACKS)
  .option("--expiring-within <time>", "exit with 1 if anything expires within, say, 30d")
  .option(...APP)
  .option(...JSON_OUTPUT)
  .action((stacks: string[], options: StatusOptions) => status(stacks, options));

program
  .command("verify")
  .description("prove against the live systems that everything works")
  .argument(...STACKS)
  .option(...APP)
  .option(...JSON_OUTPUT)
  .action((stacks: string[], options: VerifyOptions) => verify(stacks, options));

program
  .command("migrate")
  .description("move state to where the file now says")
  .option(...UNDEPLOYED)
  .option(...YES)
  .action((options: MigrateOptions) => migrate(options));

program
  .command("dev")
  .description("run a webhook on this machine against the cluster")
  .argument("<stack>", "a name, or a pattern that fits one stack with that webhook")
  .argument("<webhook>")
  .argument("[command...]", "after --; by default the Pepr module")
  .option("--watch <path...>", "what holds its code; by default the module's or this folder")
  .option("--bind <address>", "by default loopback for a loopback host, and otherwise 0.0.0.0")
  .option(...YES)
  .action((stack: string, name: string, command: string[], options: DevOptions) =>
    dev(stack, name, command, options),
  );

program
  .command("check-unused", { hidden: true })
  .description("fail if an ACM certificate is in use; the certificates stack runs this")
  .argument("<arn>")
  .option("--role-arn <arn>")
  .option("--profile <name>")
  .action((arn: string, identity: AwsIdentity) => checkUnused(arn, identity));

void runProgram(() =>
  program.parseAsync().catch((error: unknown) => {
    failAsJson(error);
    throw error;
  }),
);
