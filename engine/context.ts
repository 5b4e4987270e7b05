import { placeOf } from "../stacks/config/project";
import type { FilePlace } from "../stacks/config/project";

/** All that an operation knows of its surroundings. */
export interface Context {
  /** The configuration, as YAML or JSON. */
  readonly file: string;
  /** What a relative path starts from. */
  readonly cwd: string;
  /** The whole environment of Terraform and of keyturn's own clients: `PATH`, `VAULT_TOKEN` and so on. */
  readonly env: NodeJS.ProcessEnv;
  /**
   * Is told of progress, a line at a time.
   * @default - nobody is
   */
  readonly note?: (line: string) => void;
  /**
   * Ends the operation in order at its next wait. A Terraform that is applying is left to finish.
   * @default - none
   */
  readonly signal?: AbortSignal;
  /**
   * How long a stack waits for another run's lock, before it fails.
   * @default - 10, so that a fleet is not held up; 120 for the routine rotation of one stack
   */
  readonly lockSeconds?: number;
}

export function lockSecondsOf({ lockSeconds = 10 }: Context): number {
  return lockSeconds;
}

export function placeIn({ file, cwd }: Context): FilePlace {
  return placeOf(file, cwd);
}
