import { Argument, Command, InvalidArgumentError } from "commander";

export interface Options {
  readonly clusters?: number;
  readonly users?: number;
  readonly baselines: boolean;
  readonly patient?: boolean;
}

function size(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

/** The suites that the command line names, or else all of them, and its flags. */
export function parseCommandLine(suites: string[]): [string[], Options] {
  const command = new Command("npm run bench --")
    .addArgument(new Argument("[suite...]", "what to run; by default, all").choices(suites))
    .option("--clusters <n>", "the clusters of fleet (default: 20)", size)
    .option(
      "--users <n>",
      "the users of each cluster (default: 10 in small and fleet, else 500)",
      size,
    )
    .option("--no-baselines", "in fleet, large and reissue, time only keyturn")
    .option("--patient", "let plain HCL finish reissuing, even long after the goal is met")
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse();
  return [command.args.length > 0 ? command.args : suites, command.opts<Options>()];
}
