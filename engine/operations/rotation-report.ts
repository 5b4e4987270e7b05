import type { KindName } from "../../lib/rotation/manifest";
import type { Report } from "../operation";

export interface RotationReport extends Report {
  rotated: { name: string; kind: KindName; from: number; to: number; oldStillWorks: boolean }[];
  /** The same in words, a line for each. */
  summary?: string;
  /** Why nothing here is rotated, where that is no failure: nobody of that name has a token, say. */
  skipped?: string;
  /** It is slow to answer, and the others do not wait for it. What it takes is not known yet. */
  pending?: boolean;
  /** Why its cluster cannot be asked, so that only the file is written. */
  unreachable?: string;
  fileWritten: boolean;
  applied: boolean;
  /** How many accounts and tokens keyturn deleted itself. */
  deleted?: number;
  /** The old tokens are dead, even where Vault could not say what they were. */
  revoked?: boolean;
  oldTokensRefused?: number;
  /** Whose those were, and of which version. */
  refused?: { name: string; version?: number }[];
  /** The accounts and tokens that were deleted though the state lacked them. */
  strays?: string[];
  /** The names that were at the file's version already, so that `resume` found nothing to do. */
  unchanged?: string[];
  /** Why a revocation takes more than was named. */
  reach?: string[];
  /** The accounts outside the stack that the thief could have taken over, and may still have. */
  exposed?: string[];
  /** The stacks that the revocation leaves out, and in which one of the names has a token too. */
  alsoOn?: string[];
  /** What is deployed at a higher version than the file has, where that stood in the way. */
  behindOn?: string[];
  /** The one command that takes the job from here to its end. */
  next?: string;
}
