import { App } from "cdktf";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { writeKeptChart } from "../../lib/kubernetes/kept-objects";
import type { Project } from "../../stacks/config/project";
import { makePrivateFolder } from "../../stacks/folders";
import { inTurn } from "../concurrency";
import { lockSecondsOf } from "../context";
import type { Context } from "../context";
import type { Hold } from "../operation";
import { redact } from "../redact";
import { whenFree } from "./busy";
import { CONFIGURATION_FILE } from "./configuration";
import type { Configuration } from "./configuration";
import { homeOf, refugeOf } from "./places";
import { changesInJson } from "./plan-json";
import { changesIn, withoutReadings } from "./plan-text";
import type { PlannedChange } from "./plan-text";
import { copyLockFile, installProviders } from "./providers";
import { rescueState } from "./rescue";
import { scratchFolder, startTerraform, terraform } from "./run";
import type { RunOptions, Started } from "./run";

const PLAN_FILE = "tfplan";
const NEEDS_INIT = /(terraform|tofu)\s+init|plugins are not installed/;

export interface Scope {
  readonly targets?: string[];
  readonly replace?: string[];
  readonly destroy?: boolean;
  /** Goes by the state, without reading what exists. Data sources are still read. */
  readonly skipRefresh?: boolean;
  /**
   * Saves the plan, which then holds no lock or process until it is applied. Otherwise one Terraform
   * plans and waits, which spares loading the state and the providers twice.
   */
  readonly saved?: boolean;
  /** Saves the plan, and has a second process tell each update's paths, and the drift behind it. */
  readonly detailed?: boolean;
}

/** Terraform on a stack, whole or in parts. */
export interface Run {
  /** The last plan in Terraform's words, fit to show. */
  readonly text: string;
  /** Plans, and returns what would change. Nothing does until `apply`. */
  plan(scope: Scope): Promise<PlannedChange[]>;
  apply(): Promise<void>;
}

function flagsFor({ targets = [], replace = [], destroy, skipRefresh }: Scope): string[] {
  return [
    ...[destroy && "-destroy", skipRefresh && "-refresh=false"].flatMap((flag) => flag || []),
    ...targets.map((target) => `-target=${target}`),
    ...replace.map((each) => `-replace=${each}`),
  ];
}

/** Resolves to what Terraform has printed by the time that it asks for approval, or ends. */
function planOf({ process: child, finished }: Started): Promise<string> {
  let printed = "";
  const asked = new Promise<string>((resolve, reject) => {
    child.stdout.on("data", (chunk: Buffer) => {
      printed += chunk.toString();
      if (!printed.slice(-40).trimEnd().endsWith("Enter a value:")) return;
      if (printed.includes("Only 'yes' will be accepted")) return resolve(printed);
      reject(new Error(`Terraform asks for ${printed.trim().split("\n")[0]}; set it as TF_VAR_…`));
    });
  });
  return Promise.race([asked, finished]);
}

/**
 * Terraform in a private folder: `cdktf.out` only ever holds whole stacks. It shares the real folder's
 * providers and lock file.
 */
export class StackRun implements Run {
  readonly dir: string;
  text = "";
  private readonly options: RunOptions;
  private readonly home: string;
  private readonly stateFile?: string;
  private readonly patience: string;
  /** The Terraform that holds the state's lock, and waits for an answer. */
  private waiting?: Started;

  /** With `apart`, it works on a state in its own folder, and knows nothing of the stack's. */
  constructor(
    private readonly context: Context,
    project: Project,
    private readonly name: string,
    hold: Hold,
    apart?: Pick<RunOptions, "rescue" | "lockedFile">,
  ) {
    const dir = (this.dir = scratchFolder(makePrivateFolder(project, "run"), hold));
    hold(() => this.decline());
    this.home = homeOf(project, name);
    this.patience = `-lock-timeout=${lockSecondsOf(context)}s`;
    copyLockFile(this.home, dir);
    const dataDir = join(apart ? dir : this.home, ".terraform");
    const refuge = refugeOf(context, project, name);
    this.stateFile = apart ? undefined : refuge.stateFile;
    const env = { ...context.env, TF_DATA_DIR: dataDir, ...(apart && { TF_WORKSPACE: "" }) };
    this.options = { dir, env, rescue: (failed) => rescueState(refuge, failed), ...apart };
    if (!apart) return;
    for (const folder of [dataDir, this.providers]) mkdirSync(folder, { recursive: true });
    symlinkSync(this.providers, join(dataDir, "providers"));
  }

  /** Fills the folder with the stack that `build` adds. */
  synthesize<T>(build: (app: App) => T): T {
    const app = new App({ outdir: this.dir, stackTraces: false });
    const built = build(app);
    app.synth();
    const synthesized = join(this.dir, "stacks", this.name);
    for (const file of readdirSync(synthesized))
      renameSync(join(synthesized, file), join(this.dir, file));
    return built;
  }

  /** Fills the folder with an access stack that is synthesized already. */
  write(configuration: Configuration): this {
    // In lines, because an error quotes the whole line that it is about.
    writeFileSync(join(this.dir, CONFIGURATION_FILE), JSON.stringify(configuration, null, 1));
    if (configuration.resource?.helm_release) writeKeptChart(this.dir);
    return this;
  }

  plan(scope: Scope): Promise<PlannedChange[]> {
    const flags = [this.patience, ...flagsFor(scope)];
    const saves = scope.saved || scope.detailed;
    const backup = this.stateFile || this.options.lockedFile ? ["-backup=-"] : [];
    const args = saves ? ["plan", `-out=${PLAN_FILE}`] : ["apply", ...backup];
    return this.initialized(async () => {
      await this.decline();
      const started = startTerraform([...args, ...flags], {
        ...this.options,
        input: saves ? "" : undefined,
      });
      this.waiting = saves ? undefined : started;
      const printed = await planOf(started);
      this.text = redact(withoutReadings(printed), this.context.env);
      if (!scope.detailed) return changesIn(printed);
      const json = await terraform(["show", "-json", PLAN_FILE], this.options);
      return changesInJson(JSON.parse(json) as object);
    });
  }

  apply(): Promise<void> {
    return this.inTurn(async () => {
      const { stateFile, waiting } = this;
      if (!waiting)
        return void (await terraform(["apply", this.patience, PLAN_FILE], this.options));
      // Made under Terraform's lock. Terraform itself would encode the whole state three times for it.
      if (stateFile && waiting.process.exitCode === null && statSync(stateFile).size > 0) {
        copyFileSync(stateFile, `${stateFile}.backup`);
      }
      await this.answer("yes");
    });
  }

  private get providers(): string {
    return join(this.home, ".terraform", "providers");
  }

  private async decline(): Promise<void> {
    await this.answer("no").catch(() => undefined);
  }

  private async answer(word: string): Promise<void> {
    const { waiting } = this;
    this.waiting = undefined;
    // With nothing to change, it has ended without asking.
    waiting?.process.stdin.end(`${word}\n`);
    await waiting?.finished;
  }

  /** After an interrupt, what is still in the queue does not start. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return inTurn(this.context, () => whenFree(work, this.context.signal));
  }

  /** Initializes only a new folder, or when Terraform asks for it, which spares a second at each run. */
  private initialized<T>(work: () => Promise<T>): Promise<T> {
    const install = () => installProviders(this.context, this.home, this.options).then(work);
    return this.inTurn(() => {
      if (!existsSync(this.providers) || readdirSync(this.providers).length === 0) return install();
      return work().catch((error: Error) =>
        NEEDS_INIT.test(error.message) ? install() : Promise.reject(error),
      );
    });
  }
}
